"""The transformers engine's running batch: jobs join and leave at every pass, and share their prefixes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from judgesmith.engines.base import Query
from judgesmith.engines.decoding import Answer
from judgesmith.engines.scheduler import SHARE_FOR_WRITING, Job
from judgesmith.trees.build import Indices, Tokens
from judgesmith.trees.cache import PrefixCache, Slots
from judgesmith.trees.cached_attention import Pass, Store
from judgesmith.trees.forward import exact_logits, only_at
from judgesmith.trees.tiles import CPU, CUDA

_MOST_RUNNING = 256
_PROBE_TOKENS, _PROBE_SPAN = 16, 2048


@dataclass
class _Sequence:
    tokens: Tokens
    slots: Slots
    filled: int
    answer: Answer | None


@torch.inference_mode()
def probe(model: Any, context: int | None) -> Store | None:
    """A fixed pass that shows each layer's sizes and usual keys. None if the model's layers cannot run it."""
    slots = np.arange(_PROBE_TOKENS, dtype=np.int32)
    plan = Pass(Store(len(slots)), [slots], [0], CPU)
    tokens = np.linspace(0, model.get_input_embeddings().num_embeddings // 8, len(slots), dtype=np.int64)
    plan.positions *= max(1, min(context or _PROBE_SPAN, _PROBE_SPAN) // len(slots))
    try:
        _run(model, tokens, plan)
    except TypeError:  # its layers do not hand our argument on to the attention
        return None
    return plan.store


def _run(model: Any, tokens: Indices, plan: Pass) -> torch.Tensor:
    with only_at(model, plan.last):
        output = model(
            input_ids=torch.tensor(tokens[plan.order], device=model.device)[None],
            position_ids=torch.tensor(plan.positions, device=model.device)[None],
            use_cache=False,
            tree_pass=plan,
        )
    return output.logits[0].float()


class ContinuousBatch:
    def __init__(self, model: Any, probed: Store, capacity: int, pass_tokens: int) -> None:
        self.model, self.store = model, probed
        self.pass_tokens = pass_tokens
        self.running: dict[Job, _Sequence] = {}
        self._pending = 0
        self._allocate(capacity)

    def _allocate(self, capacity: int) -> None:
        self.cache, self.store = PrefixCache(capacity), Store(capacity, like=self.store)

    def admit(self, job: Job, longest: int, answer: Answer | None) -> bool:
        """An admitted job must be in the next pass, as others may count on its tokens."""
        # Readings may pass a batch that is full of writing.
        most = _MOST_RUNNING if job.writes else 2 * _MOST_RUNNING
        if self._pending >= self.pass_tokens or len(self.running) >= most:
            return False
        if not self.running and longest > self.cache.capacity:
            self._allocate(longest)
        share = SHARE_FOR_WRITING if job.writes and self.running else 1
        claimed = self.cache.claim(job.tokens, job.answer - 1, int(share * self.cache.capacity))
        if claimed:
            self.running[job] = _Sequence(job.tokens, *claimed, answer)
            self.cache.keep(job.tokens, claimed[0])
            self._pending += len(job.tokens) - claimed[1]
        return bool(claimed)

    def drop(self, job: Job) -> None:
        self.cache.release(self.running.pop(job).slots)

    def step(self) -> Iterator[tuple[Job, Any]]:
        logits = self._forward()
        likeliest = logits.argmax(-1).tolist()
        for (job, sequence), row, best in zip(list(self.running.items()), logits, likeliest, strict=True):
            sequence.filled = len(sequence.tokens)
            if isinstance(job.ask, Query):
                self.drop(job)
                yield job, row.log_softmax(-1)[list(job.ask.candidates)].tolist()
            elif answer := sequence.answer:
                token = answer.choose(row, best)
                if answer.done:
                    self.cache.keep(sequence.tokens, sequence.slots)
                    self.drop(job)
                    yield job, answer.completion()
                else:
                    sequence.tokens = np.append(sequence.tokens, np.int32(token))

    def _forward(self) -> torch.Tensor:
        """A row of logits for each running sequence."""
        sequences, device = self.running.values(), self.model.device
        plan = Pass(
            self.store,
            [each.slots[: len(each.tokens)] for each in sequences],
            [each.filled for each in sequences],
            CUDA if device.type == "cuda" else CPU,
        )
        tokens = np.concatenate([each.tokens[each.filled :] for each in sequences], dtype=np.int64)
        self._pending = 0
        asked = [token for job in self.running if isinstance(job.ask, Query) for token in job.ask.candidates]
        with exact_logits(self.model, asked):
            return _run(self.model, tokens, plan)
