"""Padded batches, for a model whose attention cannot follow a tree."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import LogitsProcessorList, StoppingCriteriaList

from judgesmith.engines.base import Completion, Query
from judgesmith.engines.decoding import Answer
from judgesmith.trees.build import Tokens
from judgesmith.trees.forward import exact_logits, logits_at


def write(model: Any, prompts: Sequence[Tokens], answers: Sequence[Answer]) -> list[Completion]:
    """`generate` has one setting for a whole batch, so each token is chosen here and forced on it."""

    def choose(tokens: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        forced = torch.zeros_like(scores)
        for row, (answer, likeliest) in enumerate(zip(answers, scores.argmax(-1).tolist(), strict=True)):
            if not answer.done:
                forced[row, answer.choose(scores[row], likeliest)] = 1
        return forced

    def done(tokens: torch.Tensor, scores: Any, **ignored: Any) -> torch.Tensor:
        return torch.tensor([answer.done for answer in answers], device=tokens.device)

    rows = [torch.tensor(prompt, device=model.device).long() for prompt in prompts]
    model.generate(
        input_ids=pad_sequence(rows, batch_first=True, padding_side="left"),
        attention_mask=pad_sequence(list(map(torch.ones_like, rows)), True, padding_side="left"),
        max_new_tokens=max(answer.request.max_tokens for answer in answers),
        logits_processor=LogitsProcessorList([choose]),
        stopping_criteria=StoppingCriteriaList([done]),
    )
    return [answer.completion() for answer in answers]


def read(model: Any, prompts: Sequence[Tokens], queries: Sequence[Query]) -> list[list[float]]:
    with exact_logits(model, (token for query in queries for token in query.candidates)):
        logits = logits_at(model, prompts, [np.array([len(prompt) - 1]) for prompt in prompts])
    rows = logits.log_softmax(-1).cpu()
    return [row[list(query.candidates)].tolist() for row, query in zip(rows, queries, strict=True)]
