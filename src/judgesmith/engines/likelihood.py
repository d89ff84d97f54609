"""The log-probabilities of given tokens on transformers, holding few rows of logits at a time."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

from judgesmith.trees.build import Tokens, plan_passes
from judgesmith.trees.forward import logits_at

# The logits held for each token of a pass's budget: 1 GB of float32 for a pass of 8,192 tokens.
_LOGITS_PER_TOKEN = 2**15


def tail_logprobs(
    model: Any, sequences: Sequence[Tokens], starts: Sequence[int], pass_tokens: int, *, trees: bool
) -> list[list[float]]:
    """A tail of more rows than fit is read in pieces, each with all that comes before it."""
    rows = max(1, pass_tokens * _LOGITS_PER_TOKEN // model.get_output_embeddings().out_features)
    owners, pieces, places = [], [], []
    for owner, (tokens, start) in enumerate(zip(sequences, starts, strict=True)):
        for first in range(start, len(tokens), rows):
            owners.append(owner)
            pieces.append(tokens[: first + rows])
            places.append(np.arange(first, len(pieces[-1])))
    results = [np.empty(len(tokens)) for tokens in sequences]
    for planned in plan_passes(pieces, pass_tokens, trees=trees):
        for batch in _within(rows, planned, list(map(len, places))):
            logits = logits_at(model, [pieces[i] for i in batch], [places[i] - 1 for i in batch])
            wanted = torch.tensor(np.concatenate([pieces[i][places[i]] for i in batch]), device=logits.device)
            logprobs = -torch.nn.functional.cross_entropy(logits, wanted.long(), reduction="none").cpu()
            for i, values in zip(batch, logprobs.split([len(places[i]) for i in batch]), strict=True):
                results[owners[i]][places[i]] = values.numpy()
    return [values[start:].tolist() for values, start in zip(results, starts, strict=True)]


def _within(limit: int, indices: Sequence[int], sizes: Sequence[int]) -> Iterator[list[int]]:
    batch: list[int] = []
    used = 0
    for index in indices:
        if used + sizes[index] > limit:
            yield batch
            batch, used = [], 0
        batch.append(index)
        used += sizes[index]
    yield batch
