"""Cutting a tree's new tokens into tiles of attention, each with only the keys that it needs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from judgesmith.trees.build import Indices, Tree, needed_keys

# A CPU compiles a kernel for each new shape, so sizes are rounded up.
_KEYS_MULTIPLE, _QUERIES_MULTIPLE = 64, 16


@dataclass(frozen=True)
class Tiling:
    """A device's habits. Costs are in units of one query against one key."""

    queries: int
    tile_cost: int
    key_cost: int

    def cost(self, queries: int, keys: int) -> int:
        return (self.key_cost + queries) * keys


CPU, CUDA = Tiling(128, 20_000, 7), Tiling(1024, 1_000_000, 40)


@dataclass(frozen=True)
class Tile:
    """Blocks of queries that are computed in one call, padded to one shape by repeating their last node."""

    queries: Indices
    keys: Indices
    sees: NDArray[np.bool_]
    """By block, query and key, for the last keys only: every query sees those before."""


def plan_tiles(tree: Tree, nodes: Indices, tiling: Tiling) -> list[Tile]:
    """For these nodes of the tree, which are in order."""
    blocks = [(queries, needed_keys(tree.ends, queries)) for queries in _cut(tree, nodes, tiling)]
    blocks.sort(key=lambda block: -len(block[1]))
    groups = [blocks[:1]]
    for queries, keys in blocks[1:]:
        count, length = len(groups[-1]), len(groups[-1][0][1])
        before = max(len(each) for each, _ in groups[-1])
        after = max(before, len(queries))
        apart = count * tiling.cost(before, length) + tiling.tile_cost + tiling.cost(len(queries), len(keys))
        if (count + 1) * after > tiling.queries or (count + 1) * tiling.cost(after, length) > apart:
            groups.append([])
        groups[-1].append((queries, keys))
    return [_tile(tree, *zip(*group, strict=True)) for group in groups]


def _cut(tree: Tree, nodes: Indices, tiling: Tiling) -> Iterator[Indices]:
    """Neighbouring branches share a block where that costs less than reading their common keys twice."""
    depths = tree.depths[nodes]

    def cost(start: int, end: int) -> int:
        return tiling.cost(end - start, int(depths[start] + nodes[end - 1] - nodes[start]))

    branches = np.flatnonzero((np.diff(nodes) != 1) | (np.diff(depths) != 1)) + 1
    start = 0
    for branch in np.split(np.arange(len(nodes)), branches):
        for piece in np.split(branch, range(tiling.queries, len(branch), tiling.queries)):
            middle, end = piece[0], piece[-1] + 1
            if start < middle and (
                end - start > tiling.queries or cost(start, end) > cost(start, middle) + cost(middle, end)
            ):
                yield nodes[start:middle]
                start = middle
    yield nodes[start:]


def _tile(tree: Tree, queries: Sequence[Indices], keys: Sequence[Indices]) -> Tile:
    def stacked(rows: Sequence[Indices], length: int) -> Indices:
        return np.stack([row.take(np.arange(length), mode="clip") for row in rows])

    length = len(keys[0]) + -len(keys[0]) % _KEYS_MULTIPLE
    count = max(map(len, queries))
    count += -count % _QUERIES_MULTIPLE if count > _QUERIES_MULTIPLE else 0
    q, k = stacked(queries, count), stacked(keys, length)
    real = np.arange(length) < np.array([[len(row)] for row in keys])
    common = np.count_nonzero((real & (k <= q[:, :1]) & (tree.ends[k] > q[:, -1:])).all(0))
    rest, column = k[:, None, common:], q[:, :, None]
    return Tile(q, k, real[:, None, common:] & (rest <= column) & (column < tree.ends[rest]))
