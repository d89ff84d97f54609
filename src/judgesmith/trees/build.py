"""Laying token sequences out as one prefix tree, and cutting a list of them into even passes."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Tokens = NDArray[np.int32]
Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Tree:
    """Nodes in depth-first order, so node `i` sees node `j` exactly when `j <= i < ends[j]`."""

    tokens: Indices
    depths: Indices
    ends: Indices
    paths: list[Indices]
    """For each sequence, in the order given, the node of each of its tokens."""


def shared_length(a: Tokens, b: Tokens) -> int:
    length = min(len(a), len(b))
    differ = np.flatnonzero(a[:length] != b[:length])
    return int(differ[0]) if len(differ) else length


def prefix_order(sequences: Sequence[Tokens]) -> list[int]:
    """An order in which sequences with a common prefix are neighbours."""
    return sorted(range(len(sequences)), key=lambda index: sequences[index].tobytes())


def build_tree(sequences: Sequence[Tokens]) -> Tree:
    tokens, depths, ends = np.empty((3, sum(map(len, sequences))), np.int64)
    paths = {}
    previous, path, size = np.empty(0, np.int32), np.empty(0, np.int64), 0
    for index in prefix_order(sequences):
        sequence = sequences[index]
        shared = shared_length(previous, sequence)
        new = np.arange(size, size + len(sequence) - shared)
        size += len(new)
        tokens[new] = sequence[shared:]
        depths[new] = np.arange(shared, len(sequence))
        paths[index] = path = np.concatenate([path[:shared], new])
        ends[path] = size
        previous = sequence
    return Tree(tokens[:size], depths[:size], ends[:size], [paths[i] for i in range(len(sequences))])


def needed_keys(ends: Indices, queries: Indices) -> Indices:
    """The ancestors of the first of these nodes, and every node from it to the last."""
    return np.flatnonzero(ends[: queries[-1] + 1] > queries[0])


def plan_passes(
    sequences: Sequence[Tokens], budget: int, *, trees: bool, multiple_of: int = 1
) -> list[list[int]]:
    """Indices for the fewest forward passes of at most `budget` tokens, made as even as possible.

    A sequence longer than the budget gets a pass of its own. The count is a multiple of
    `multiple_of`, for processes that must keep in step, so the last passes may be empty.
    """
    if trees:
        order = prefix_order(sequences)
        shared = [0] + [shared_length(sequences[a], sequences[b]) for a, b in pairwise(order)]
    else:
        order = sorted(range(len(sequences)), key=lambda index: -len(sequences[index]))

    def cut(limit: int) -> list[list[int]]:
        passes: list[list[int]] = []
        used = width = 0
        for place, index in enumerate(order):
            length = len(sequences[index])
            # Flat sequences are padded to the first of their pass, which is the longest.
            cost = length - shared[place] if trees else width
            if passes and (used + cost <= limit or cost == 0):
                passes[-1].append(index)
                used += cost
            else:
                passes.append([index])
                used = width = length
        return passes

    count = -(-len(cut(budget)) // multiple_of) * multiple_of
    passes = cut(bisect_left(range(budget), True, key=lambda limit: len(cut(limit)) <= count))
    return passes + [[] for _ in range(count - len(passes))]
