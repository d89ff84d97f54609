"""Attention for inference: new tokens attend to their ancestors in a store of keys and values."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from judgesmith.trees.build import Indices, Tree, build_tree
from judgesmith.trees.cache import Slots

IMPLEMENTATION = "judgesmith_cached_tree"

# A CPU compiles a kernel for each new shape, so the count of keys is rounded up.
_KEYS_MULTIPLE = 64


@dataclass(frozen=True)
class Tiling:
    """How queries are cut into blocks. Costs are in units of one query against one key."""

    queries: int
    block_cost: int
    key_cost: int

    def cost(self, queries: int, keys: int) -> int:
        return self.block_cost + (self.key_cost + queries) * keys


CPU, CUDA = Tiling(128, 10_000, 10), Tiling(1024, 500_000, 40)


class Store:
    """Every layer's keys and values, by slot. Memory is taken on first use, on the layer's own device."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._layers: dict[torch.nn.Module, tuple[torch.Tensor, torch.Tensor]] = {}

    def write(
        self, layer: torch.nn.Module, slots: torch.Tensor, key: torch.Tensor, value: torch.Tensor
    ) -> list[torch.Tensor]:
        if layer not in self._layers:
            shape = len(key), self.capacity
            self._layers[layer] = key.new_empty(*shape, key.shape[2]), value.new_empty(*shape, value.shape[2])
        keys, values = self._layers[layer]
        keys[:, slots], values[:, slots] = key, value
        return [keys, values]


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
        self._slots = tree.tokens[nodes]
        self._blocks = [_block(tree, queries) for queries in _cut(nodes, self.positions, tiling)]
        self._tensors: dict[tuple[torch.device, int], Any] = {}

    def tensors(self, key: torch.Tensor) -> tuple[torch.Tensor, list[tuple[torch.Tensor, torch.Tensor]]]:
        """The slots to write; and for each block, its rows of the flattened store and its additive mask."""
        place = key.device, len(key)
        if place not in self._tensors:
            heads = np.arange(len(key))[:, None] * self.store.capacity
            blocks = [
                (
                    torch.from_numpy((heads + slots).ravel()).to(key.device),
                    torch.where(torch.from_numpy(sees).to(key.device), 0, -torch.inf)[:, None].to(key.dtype),
                )
                for slots, sees in self._blocks
            ]
            self._tensors[place] = torch.from_numpy(self._slots).to(key.device), blocks
        return self._tensors[place]


def _cut(nodes: Indices, depths: Indices, tiling: Tiling) -> Iterator[Indices]:
    """Neighbouring branches share a block where that costs less than reading their common keys twice."""

    def cost(start: int, end: int) -> int:
        return tiling.cost(end - start, int(depths[start] + nodes[end - 1] - nodes[start]))

    branches = np.flatnonzero((np.diff(nodes) != 1) | (np.diff(depths) != 1)) + 1
    start = 0
    for branch in np.split(np.arange(len(nodes)), branches):
        for piece in np.array_split(branch, -(-len(branch) // tiling.queries)):
            middle, end = piece[0], piece[-1] + 1
            if start < middle and (
                end - start > tiling.queries or cost(start, end) > cost(start, middle) + cost(middle, end)
            ):
                yield nodes[start:middle]
                start = middle
    yield nodes[start:]


def _block(tree: Tree, queries: Indices) -> tuple[Indices, np.ndarray]:
    """The slots that the queries need, and who sees which, from the first slot that not all of them see."""
    needed = np.flatnonzero(tree.ends[: queries[-1] + 1] > queries[0])
    common = np.count_nonzero((needed <= queries[0]) & (tree.ends[needed] > queries[-1]))
    rest, column = needed[common:], queries[:, None]
    padding = 0, -len(needed) % _KEYS_MULTIPLE
    sees = (rest <= column) & (column < tree.ends[rest])
    return np.pad(tree.tokens[needed], padding, "edge"), np.pad(sees, ((0, 0), padding))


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
    heads, shared = key.shape[1], query.shape[1] // key.shape[1]
    slots, blocks = tree_pass.tensors(key[0])
    keys, values = (each.flatten(0, 1) for each in tree_pass.store.write(module, slots, key[0], value[0]))
    # Query heads that share a key head are multiplied together: key head, (token, head), width.
    query = query[0] * (scaling or query.shape[-1] ** -0.5)
    queries = query.unflatten(0, (heads, shared)).transpose(1, 2).flatten(1, 2)
    attend = _fused if query.is_cuda else _by_products
    outputs = [
        attend(
            q,
            keys.index_select(0, rows).view(heads, -1, keys.shape[1]),
            values.index_select(0, rows).view(heads, -1, values.shape[1]),
            mask,
        )
        for q, (rows, mask) in zip(
            queries.split([len(mask) * shared for _, mask in blocks], 1), blocks, strict=True
        )
    ]
    return torch.cat(outputs, 1).unflatten(1, (-1, shared)).transpose(0, 1).flatten(1, 2)[None], None


def _by_products(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    """On a CPU in bfloat16 this takes a third of the fused kernel's time."""
    scores = torch.bmm(q, k.mT)
    scores.view(len(k), len(mask), -1, k.shape[1])[..., k.shape[1] - mask.shape[2] :].add_(mask)
    return torch.bmm(torch.softmax(scores, -1, out=scores), v)


def _fused(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    whole = torch.nn.functional.pad(mask[:, 0], (k.shape[1] - mask.shape[2], 0))
    whole = whole.repeat_interleave(q.shape[1] // len(mask), 0)
    return scaled_dot_product_attention(q[None], k[None], v[None], whole, scale=1.0)[0]


AttentionInterface.register(IMPLEMENTATION, cached_attention)
