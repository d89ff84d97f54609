"""Weights laid out once for a CPU's matrix kernels, which otherwise lay them out at every call."""

from typing import Any

import torch


class PackedLinear(torch.nn.Module):
    """For inference only. It uses the two oneDNN operators that torch.compile uses for frozen weights."""

    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        self.weight = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), None)
        self.bias = linear.bias

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return torch.ops.mkldnn._linear_pointwise.default(inputs, self.weight, self.bias, "none", [], "")


def pack_attention_and_mlp(model: Any) -> None:
    """Not the head, which may be the embedding too, nor routers and experts, whose weights are read."""
    for module in list(model.modules()):
        for name, child in list(module.named_children()):
            if type(child) is torch.nn.Linear and name.endswith("_proj") and child.weight.is_cpu:
                setattr(module, name, PackedLinear(child))
