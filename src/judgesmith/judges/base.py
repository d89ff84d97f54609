"""The interface of every judge."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from os import PathLike, fspath
from typing import Any, ClassVar, Self

from pydantic import ValidationError

from judgesmith.errors import InputError, explain
from judgesmith.judges.calls import Calls
from judgesmith.judges.streams import closed_after
from judgesmith.records import Case, JudgeId, Judgment
from judgesmith.storage import fingerprint

_CHUNK = 256


class Unreadable(Judgment):
    """The model answered, but with no verdict. Unlike a refused request, it is not asked again."""


class Judge(Calls):
    name: str
    cheap: ClassVar[bool] = False
    """Whether judging a case again costs less than saving its judgment."""

    @property
    def on_scale(self) -> bool:
        """False where scores only order responses, as a count of characters does."""
        return True

    @property
    def model_name(self) -> str | None:
        """The model that it is or was trained from, which tells its family."""
        return None

    @property
    def always_explains(self) -> bool:
        """Whether it writes its reasons anyway, so that asking for feedback costs nothing."""
        return False

    def retemplated(self) -> "Judge | None":
        """The same loaded model, asked the same thing in another template; None if it has no prompt.

        The two share an engine, so closing either unloads the weights of both.
        """
        return None

    def check(self, cases: Sequence[Case]) -> None:
        """Raises InputError if a case cannot be put to this judge, before anything is paid for."""

    @staticmethod
    def load(judge: str | PathLike[str], **options: Any) -> "Judge":
        """A checkpoint folder, a hub name, a server's URL or a baseline. Options are JudgeConfig's."""
        from judgesmith.judges.config import JudgeConfig
        from judgesmith.judges.load import load_judge

        try:
            config = JudgeConfig(**options)
        except ValidationError as error:
            raise InputError(explain(error)) from None
        return load_judge(fspath(judge), config)

    def judge(self, cases: Iterable[Case], *, feedback: bool = False) -> list[Judgment]:
        """One judgment for each case, in order."""
        cases = list(cases)
        if not all(isinstance(case, Case) for case in cases):
            raise TypeError("judge() takes a list of DirectCase and PairCase; for one, use grade or compare")
        self.check(cases)
        return list(map(self.signed, self.decide(cases, feedback)))

    def signed(self, judgment: Judgment) -> Judgment:
        """With this judge's id."""
        if judgment.judge is self.id:
            return judgment
        return Judgment(verdict=judgment.verdict, failure=judgment.failure, judge=self.id)

    @cached_property
    def id(self) -> JudgeId:
        return JudgeId(name=self.name, fingerprint=fingerprint(type(self).__name__, self.settings()))

    @abstractmethod
    def decide(self, cases: Sequence[Case], feedback: bool) -> list[Judgment]:
        """The judgments, which need not hold the judge's id."""

    def stream(self, cases: Sequence[Case], feedback: bool) -> Iterator[tuple[int, Judgment]]:
        """As `decide`, but each judgment comes with its case's index as soon as it is made.

        Closing it drops the remaining work.
        """
        for start in range(0, len(cases), _CHUNK):
            chunk = cases[start : start + _CHUNK]
            judgments = self.decide(chunk, feedback)
            if len(judgments) != len(chunk):
                raise ValueError(f"{self.name} gave {len(judgments)} judgments for {len(chunk)} cases")
            yield from enumerate(judgments, start)

    def through(self, wrap: Callable[["Judge"], "Judge"]) -> "Judge":
        """The same judge, with `wrap` around each part that gives single answers: one order, or one vote."""
        return wrap(self)

    @abstractmethod
    def settings(self) -> Any:
        """Everything that the verdicts depend on."""

    def close(self) -> None:
        """Give back the model's memory."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


class StreamingJudge(Judge):
    """A judge that defines `stream` instead of `decide`."""

    @abstractmethod
    def stream(self, cases: Sequence[Case], feedback: bool) -> Iterator[tuple[int, Judgment]]: ...

    def decide(self, cases: Sequence[Case], feedback: bool) -> list[Judgment]:
        with closed_after(self.stream(cases, feedback)) as stream:
            judgments = dict(stream)
        return [judgments[index] for index in range(len(cases))]
