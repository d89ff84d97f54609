"""A Format in one model's tokens. Training and inference both take their tokens from here."""

from collections.abc import Sequence
from dataclasses import dataclass
from os.path import commonprefix
from typing import Any

from judgesmith.errors import InputError
from judgesmith.formats.format import OPENER, Format
from judgesmith.models.chat import Chat
from judgesmith.records import Case


@dataclass(frozen=True)
class Answer:
    """An answer is `lead` followed by one of `labels`."""

    lead: list[int]
    labels: dict[str, tuple[int, ...]]


class TokenFormat:
    def __init__(self, format: Format, tokenizer: Any) -> None:
        self.format = format
        self.chat = Chat(tokenizer)
        (self.opener,) = self.chat.texts([OPENER])
        self._bare_answers: dict[tuple[str, ...], Answer] = {}

    def prompts(self, cases: Sequence[Case], context: int | None = None) -> list[list[int]]:
        return self.chat.prompts([self.format.prompt(case) for case in cases], context)

    def answer(self, case: Case, feedback: str | None = None) -> Answer:
        labels = self.format.labels(case)
        if labels not in self._bare_answers:
            self._bare_answers[labels] = self._bare_answer(labels)
        bare = self._bare_answers[labels]
        if feedback is None:
            return bare
        (tokens,) = self.chat.texts([self.format.answer(labels[0], feedback)])
        return Answer(tokens[: -len(bare.labels[labels[0]])], bare.labels)

    def _bare_answer(self, labels: tuple[str, ...]) -> Answer:
        """The lead is all that the labels share, such as the space of a two-token " 4"."""
        answers = self.chat.texts([self.format.answer(label) for label in labels])
        lead = list(commonprefix([answer[:-1] for answer in answers]))  # noqa: RUF071
        tails = {label: tuple(answer[len(lead) :]) for label, answer in zip(labels, answers, strict=True)}
        if len(set(tails.values())) < len(labels):
            raise InputError(f"the tokenizer cannot tell the labels {', '.join(labels)} apart")
        return Answer(lead, tails)
