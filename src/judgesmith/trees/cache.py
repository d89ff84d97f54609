"""Which slot of the key-value store holds which token, so that a prefix is computed once across passes."""

from bisect import bisect_left, insort

import numpy as np

from judgesmith.trees.build import Tokens, shared_length

Slots = Tokens

# Sequences that differ only at their ends take few slots, but each has a record here.
_MOST_KEPT = 1024


class PrefixCache:
    """A slot is pinned while a running sequence uses it, and then kept until its room is needed."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._pins, self._keeps = np.zeros((2, capacity), np.int32)
        self._kept: dict[bytes, Slots] = {}  # oldest first
        self._sorted: list[bytes] = []

    def claim(self, tokens: Tokens, more: int, limit: int) -> tuple[Slots, int] | None:
        """Pinned slots for the tokens and `more` after them, and how many of them are filled already.

        The last token never is, as its logits are wanted. None if over `limit` slots would be pinned.
        """
        known = self._longest_prefix(tokens)[: len(tokens) - 1]
        needed = len(tokens) + more - len(known)
        if np.count_nonzero(self._pins) + np.count_nonzero(self._pins[known] == 0) + needed > limit:
            return None
        self._pins[known] += 1
        while len(free := np.flatnonzero((self._pins | self._keeps) == 0)) < needed:
            self._forget(next(iter(self._kept)))
        self._pins[free[:needed]] = 1
        return np.concatenate([known, free[:needed]], dtype=np.int32), len(known)

    def keep(self, tokens: Tokens, slots: Slots) -> None:
        """Offer the tokens to later claims. Their slots must be filled in the next pass, at the latest."""
        key = tokens.tobytes()
        if key in self._kept:
            self._forget(key)
        elif len(self._kept) == _MOST_KEPT:
            self._forget(next(iter(self._kept)))
        self._kept[key] = slots[: len(tokens)].copy()
        self._keeps[self._kept[key]] += 1
        insort(self._sorted, key)

    def release(self, slots: Slots) -> None:
        self._pins[slots] -= 1

    def _forget(self, key: bytes) -> None:
        self._keeps[self._kept.pop(key)] -= 1
        del self._sorted[bisect_left(self._sorted, key)]

    def _longest_prefix(self, tokens: Tokens) -> Slots:
        """In sorted order, the closest sequence is one of the two neighbours."""
        place = bisect_left(self._sorted, tokens.tobytes())
        found = (
            self._kept[key][: shared_length(tokens, np.frombuffer(key, np.int32))]
            for key in self._sorted[max(0, place - 1) : place + 1]
        )
        return max(found, key=len, default=tokens[:0])
