"""Weights laid out once for a CPU's matrix kernels, which otherwise lay them out at every call.

For inference only. These are the oneDNN operators that torch.compile itself uses for frozen weights.
"""

from typing import Any

import torch

from judgesmith.models.hardware import precision

# These compute down(act(gate(x)) * up(x)) and nothing else.
_PLAIN_MLPS = {"LlamaMLP", "MistralMLP", "Qwen2MLP", "Qwen3MLP"}


class PackedLinear(torch.nn.Module):
    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        self.weight = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), None)
        self.bias = None if linear.bias is None else linear.bias.detach()

    def forward(self, inputs: torch.Tensor, then: str = "none") -> torch.Tensor:
        return torch.ops.mkldnn._linear_pointwise.default(inputs, self.weight, self.bias, then, [], "")


class FusedMlp(torch.nn.Module):
    """The activation and the product happen inside the matrix kernels."""

    def __init__(self, mlp: Any) -> None:
        super().__init__()
        self.gate, self.up, self.down = map(PackedLinear, (mlp.gate_proj, mlp.up_proj, mlp.down_proj))

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        gate, up = self.gate(inputs, "swish"), self.up
        return self.down(torch.ops.mkldnn._linear_pointwise.binary(inputs, gate, up.weight, up.bias, "mul"))


def can_pack(dtype: str) -> bool:
    return torch.backends.mkldnn.is_available() and dtype in (
        "float32",
        precision("auto", torch.device("cpu")),
    )


def pack(module: torch.nn.Module) -> None:
    """Not the head, which may be the embedding too, nor routers and experts, whose weights are read."""
    for name in dict(module.named_children()):
        child = getattr(module, name)
        if type(child).__name__ in _PLAIN_MLPS and child.config.hidden_act == "silu":
            setattr(module, name, FusedMlp(child))
        elif type(child) is torch.nn.Linear and name.endswith("_proj"):
            setattr(module, name, PackedLinear(child))
        else:
            pack(child)
