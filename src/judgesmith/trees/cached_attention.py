"""Attention for inference: new tokens attend to their ancestors in a store of keys and values."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import pad, scaled_dot_product_attention
from transformers import AttentionInterface

from judgesmith.trees.build import build_tree
from judgesmith.trees.cache import Slots
from judgesmith.trees.tiles import Tiling, plan_tiles

IMPLEMENTATION = "judgesmith_cached_tree"


Layer = tuple[torch.nn.Module, int]
"""An attention module, and which of its calls in a pass: some models call one twice."""


class Store:
    """Every layer's keys and values, by slot. Memory is taken on first use, on the layer's own device."""

    def __init__(self, capacity: int, like: "Store | None" = None) -> None:
        self.capacity = capacity
        self._layers: dict[Layer, list[torch.Tensor]] = {}
        self._centres: dict[Layer, torch.Tensor] = like._centres if like else {}

    @property
    def token_bytes(self) -> int:
        return sum(states[:, 0].nbytes for layer in self._layers.values() for states in layer)

    def write(
        self, layer: Layer, slots: torch.Tensor, key: torch.Tensor, value: torch.Tensor
    ) -> list[torch.Tensor]:
        if layer not in self._layers:
            self._layers[layer] = [self._room_for(key), self._room_for(value)]
            self._centres.setdefault(layer, key.mean(1, keepdim=True))
        keys, values = self._layers[layer]
        # Shifting every key alike changes no softmax, and keeps the scores small enough for bfloat16.
        keys.index_copy_(1, slots, key - self._centres[layer])
        values.index_copy_(1, slots, value)
        return [keys, values]

    def _room_for(self, states: torch.Tensor) -> torch.Tensor:
        shape = len(states), self.capacity, states.shape[2]
        if not states.is_cpu:
            return states.new_empty(shape)
        # numpy asks for huge pages, which are several times quicker to touch for the first time.
        return torch.from_numpy(np.empty(shape, f"i{states.itemsize}")).view(states.dtype)


class Pass:
    """The tokens that some sequences still lack, laid out as one tree. Shared by all layers."""

    def __init__(self, store: Store, paths: Sequence[Slots], filled: Sequence[int], tiling: Tiling) -> None:
        self.store = store
        tree = build_tree(paths)
        nodes = np.concatenate([path[start:] for path, start in zip(tree.paths, filled, strict=True)])
        self.order = np.argsort(nodes)
        """For each place in the pass, its token's index among the sequences' new tokens, end to end."""
        nodes = nodes[self.order]
        self.positions = tree.depths[nodes]
        self.last = np.searchsorted(nodes, [path[-1] for path in tree.paths])
        self.tiles = plan_tiles(tree, nodes, tiling)
        self.calls = Counter[torch.nn.Module]()
        self._tree, self._nodes = tree, nodes
        self._indices: dict[tuple[torch.device, int], _Indices] = {}

    def indices(self, key: torch.Tensor) -> "_Indices":
        """Made once for each device, since a model's layers may be spread over several."""
        place = key.device, len(key)
        if place not in self._indices:
            tensor, slots = partial(torch.as_tensor, device=key.device), self._tree.tokens
            heads = np.arange(len(key))[:, None] * self.store.capacity
            queries = np.searchsorted(
                self._nodes, np.concatenate([tile.queries.ravel() for tile in self.tiles])
            )
            self._indices[place] = _Indices(
                slots=tensor(slots[self._nodes]),
                queries=tensor(queries),
                outputs=tensor(np.unique(queries, return_index=True)[1]),
                rows=[tensor((heads + slots[tile.keys].ravel()).ravel()) for tile in self.tiles],
                masks=[torch.where(tensor(tile.sees), 0, -torch.inf).to(key.dtype) for tile in self.tiles],
            )
        return self._indices[place]


@dataclass(frozen=True)
class _Indices:
    slots: torch.Tensor
    """Where each token is written."""
    queries: torch.Tensor
    """The token of each query of the tiles, end to end."""
    outputs: torch.Tensor
    """The query of each token."""
    rows: list[torch.Tensor]
    """For each tile, its keys in the flattened store, by head and block."""
    masks: list[torch.Tensor]


def cached_attention(
    module: torch.nn.Module,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: None,
    *,
    tree_pass: Pass,
    scaling: float | None = None,
    **ignored: Any,
) -> tuple[torch.Tensor, None]:
    heads, at = key.shape[1], tree_pass.indices(key[0])
    tree_pass.calls[module] += 1
    stored = tree_pass.store.write((module, tree_pass.calls[module]), at.slots, key[0], value[0])
    keys, values = (each.flatten(0, 1) for each in stored)
    queries = query[0].transpose(0, 1).index_select(0, at.queries).mul_(scaling or query.shape[-1] ** -0.5)
    attend = _fused if query.is_cuda else _by_products
    outputs = []
    parts = queries.split_with_sizes([tile.queries.size for tile in tree_pass.tiles])
    for part, rows, mask in zip(parts, at.rows, at.masks, strict=True):
        # Query heads that share a key head are multiplied together: (key head, block), (token, head), width.
        batch = heads * len(mask)
        q = part.view(len(part), heads, -1).transpose(0, 1).reshape(batch, -1, part.shape[2])
        k, v = (each.index_select(0, rows).view(batch, -1, each.shape[1]) for each in (keys, values))
        outputs.append(attend(q, k, v, mask).view(heads, len(part), -1).transpose(0, 1))
    return torch.cat(outputs).index_select(0, at.outputs).view(1, query.shape[2], query.shape[1], -1), None


def _by_products(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    """On a CPU in bfloat16 this takes a third of the fused kernel's time."""
    (blocks, tokens, masked), length = mask.shape, k.shape[1]
    scores = torch.bmm(q, k.mT)
    scores.view(len(k) // blocks, blocks, tokens, -1, length)[..., length - masked :].add_(mask[:, :, None])
    return torch.bmm(torch.softmax(scores, -1, out=scores), v)


def _fused(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    blocks, tokens, masked = mask.shape
    whole = pad(mask, (k.shape[1] - masked, 0)).repeat_interleave(q.shape[1] // tokens, 1)
    q, k, v = (each.unflatten(0, (-1, blocks)) for each in (q, k, v))
    # Not cuDNN's kernel, which plans anew for each shape.
    with sdpa_kernel([SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]):
        return scaled_dot_product_attention(q, k, v, whole[None], scale=1.0).flatten(0, 1).contiguous()


AttentionInterface.register(IMPLEMENTATION, cached_attention)
