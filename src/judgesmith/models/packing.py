"""A model made quicker on a CPU: weights laid out once for the matrix kernels, and fewer operations.

For inference only. It calls the oneDNN operators that torch.compile itself uses for frozen weights.
"""

from typing import Any

import torch
from transformers.modeling_utils import ALL_ATTENTION_FUNCTIONS

from judgesmith.models.hardware import precision

# Families whose modules compute just what those below do.
_PLAIN = ("Llama", "Mistral", "Qwen2")


class PackedLinear(torch.nn.Module):
    """One or more layers on the same input, with their outputs side by side."""

    def __init__(self, *linears: torch.nn.Linear) -> None:
        super().__init__()
        weight = torch.cat([each.weight.detach() for each in linears])
        self.weight = torch.ops.mkldnn._reorder_linear_weight(weight, None)
        self.bias = None if linears[0].bias is None else torch.cat([each.bias.detach() for each in linears])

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


class FusedAttention(torch.nn.Module):
    """One product for queries, keys and values, and one rotation. With no cache, it serves trees only."""

    def __init__(self, attention: Any) -> None:
        super().__init__()
        self.config, self.scaling, self.width = attention.config, attention.scaling, attention.head_dim
        self.qkv = PackedLinear(attention.q_proj, attention.k_proj, attention.v_proj)
        self.out = PackedLinear(attention.o_proj)
        self.signs = torch.tensor([-1, 1], dtype=self.out.weight.dtype).repeat_interleave(self.width // 2)

    def forward(self, hidden_states: torch.Tensor, position_embeddings: Any, **kwargs: Any) -> Any:
        heads, (cos, sin) = (
            (self.config.num_attention_heads, self.config.num_key_value_heads),
            position_embeddings,
        )
        states = self.qkv(hidden_states).unflatten(2, (-1, self.width)).transpose(1, 2)
        turning, value = states.split_with_sizes([sum(heads), heads[1]], 1)
        turned = (turning * cos).addcmul_(turning.roll(self.width // 2, -1), sin * self.signs)
        attend = ALL_ATTENTION_FUNCTIONS[self.config._attn_implementation]
        output, _ = attend(self, *turned.split_with_sizes(heads, 1), value, scaling=self.scaling, **kwargs)
        return self.out(output.flatten(2)), None


def can_pack(dtype: str) -> bool:
    native = "float32", precision("auto", torch.device("cpu"))
    return torch.backends.mkldnn.is_available() and dtype in native


def pack(model: Any, *, trees_only: bool) -> None:
    _pack_children(model, trees_only)
    # The head keeps its plain weights too: they may be the embedding's, and exact logits read them.
    head = model.get_output_embeddings()
    head.forward = PackedLinear(head).forward


def _pack_children(module: torch.nn.Module, trees_only: bool) -> None:
    """Routers and experts are left, as their weights are read directly."""
    for name in list(module._modules):
        child = getattr(module, name)
        kind = next((type(child).__name__.removeprefix(f) for f in _PLAIN if f in type(child).__name__), None)
        if kind == "MLP" and child.config.hidden_act == "silu":
            setattr(module, name, FusedMlp(child))
        elif kind == "Attention" and trees_only:
            setattr(module, name, FusedAttention(child))
        elif kind == "RMSNorm":
            norm = torch.nn.RMSNorm(child.weight.shape, child.variance_epsilon)
            norm.weight = child.weight
            setattr(module, name, norm)
        elif type(child) is torch.nn.Linear and name.endswith("_proj"):
            setattr(module, name, PackedLinear(child))
        elif child is not None:
            _pack_children(child, trees_only)
