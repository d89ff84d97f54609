"""The judge that saves another's answers as they arrive, and never asks for one twice."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from judgesmith.judges.base import Judge, StreamingJudge, Unreadable
from judgesmith.judges.streams import closed_after
from judgesmith.records import Case, Judgment
from judgesmith.runs import Journal
from judgesmith.storage import fingerprint


@dataclass
class Saving(StreamingJudge):
    """Answers are keyed by the judge's fingerprint and the case, so nothing else can reuse them.

    A failure with no answer behind it is not saved: its cause may have been mended by the next run.
    """

    inner: Judge
    journal: Journal | None
    on_reuse: Callable[[], None]

    def __post_init__(self) -> None:
        self.name, self.id = self.inner.name, self.inner.id

    def settings(self) -> Any:
        return self.inner.settings()

    def stream(self, cases: Sequence[Case], feedback: bool) -> Iterator[tuple[int, Judgment]]:
        askers: dict[str, list[int]] = {}
        for index, case in enumerate(cases):
            key = fingerprint("answer", self.id.fingerprint, case, feedback)
            if self.journal and (saved := self.journal.get(key)):
                self.on_reuse()
                yield index, Judgment.from_dict(saved)
            else:
                askers.setdefault(key, []).append(index)
        if not (keys := list(askers)):
            return
        with closed_after(self.inner.stream([cases[askers[key][0]] for key in keys], feedback)) as answers:
            for number, answer in answers:
                if self.journal and (answer.verdict or isinstance(answer, Unreadable)):
                    self.journal.add(keys[number], answer.to_dict())
                for index in askers[keys[number]]:
                    yield index, answer
