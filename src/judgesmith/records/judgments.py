"""What a judge answers: a verdict, or a failure with its reason."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field, model_validator

from judgesmith.records.cases import Record

Winner = Literal["A", "B", "tie"]
OPPOSITE: dict[Winner, Winner] = {"A": "B", "B": "A", "tie": "tie"}
SHARE_OF_A: dict[Winner, float] = {"A": 1, "tie": 0.5, "B": 0}
SWAPPED = "(Written with A and B swapped.)"
"""Opens feedback that calls each response by the other's name."""


def as_level(score: float, scale: range) -> float:
    """True and false are the ends of the scale."""
    return scale[-1 if score else 0] if isinstance(score, bool) else score


class Result(Record):
    """Prints briefly: its main fields first, none that is empty, and numbers to three places."""

    def __repr_args__(self) -> Iterator[tuple[str | None, Any]]:
        fields = type(self).model_fields
        for name in sorted(fields, key=lambda name: name in _Verdict.model_fields):
            if fields[name].repr and (value := getattr(self, name)) not in (None, {}):
                yield name, _rounded(value)


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(part) for key, part in value.items()}
    if isinstance(value, tuple):
        return tuple(map(_rounded, value))
    return round(value, 3) if isinstance(value, float) else value


class _Verdict(Result):
    probabilities: dict[str, float] | None = None
    label_mass: float | None = None
    """The probability that the labels held before they were renormalised."""
    feedback: str | None = None
    feedback_cut: bool | None = None


class ScoreVerdict(_Verdict):
    score: bool | int | float
    """True and false, which only a saved file holds, are the ends of the case's scale."""
    expected_score: float | None = None

    @property
    def value(self) -> float:
        """The finest score there is: the expected one where the judge gave probabilities."""
        return self.score if self.expected_score is None else self.expected_score


class Scores(Record):
    """Each response's score on one criterion."""

    a: float
    b: float


class PairVerdict(_Verdict):
    winner: Winner
    orders: tuple[Winner, Winner] | None = None
    """The winner in the given order and in the swapped one, both named as in the given order."""
    criteria: dict[str, Scores] | None = None


Verdict = ScoreVerdict | PairVerdict


class JudgeId(Record):
    name: str
    fingerprint: str


class Judgment(Result):
    verdict: Verdict | None = None
    failure: str | None = None
    judge: JudgeId | None = None

    @model_validator(mode="after")
    def _verdict_or_failure(self) -> Self:
        if (self.verdict is None) == (self.failure is None):
            raise ValueError("a judgment holds a verdict or a failure, and never both")
        return self

    def to_dict(self) -> dict[str, Any]:
        """The flat form of a judgments file, less the id."""
        values = self.model_dump(mode="json", exclude_none=True)
        return values.pop("verdict", {}) | values

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Self:
        """The inverse of `to_dict`; other keys are ignored."""
        if (failure := values.get("failure")) is not None:
            return cls(failure=failure, judge=values.get("judge"))
        kind: type[Verdict] = PairVerdict if "winner" in values else ScoreVerdict
        verdict = kind.model_validate({key: values[key] for key in kind.model_fields if key in values})
        return cls(verdict=verdict, judge=values.get("judge"))


# Only type checkers tell these apart, so a judgment is equal to itself however it was asked for.
if TYPE_CHECKING:

    class ScoreJudgment(Judgment):
        verdict: ScoreVerdict | None = None

    class PairJudgment(Judgment):
        verdict: PairVerdict | None = None

else:
    ScoreJudgment = PairJudgment = Judgment


class PassFail(Result):
    """True if the response passed. Testing the truth of a failed judgment raises, since it is neither."""

    passed: bool | None = None
    probability: float | None = None
    """Of passing, where the judge gave probabilities."""
    failure: str | None = None
    feedback: str | None = None
    judgment: Judgment = Field(repr=False)

    @classmethod
    def of(cls, judgment: ScoreJudgment, at_least: int) -> Self:
        if not (verdict := judgment.verdict):
            return cls(failure=judgment.failure, judgment=judgment)
        passed, probability = verdict.score >= at_least, None
        if shares := verdict.probabilities:
            probability = sum(share for level, share in shares.items() if int(level) >= at_least)
            passed = probability > 0.5
        return cls(passed=passed, probability=probability, feedback=verdict.feedback, judgment=judgment)

    def __bool__(self) -> bool:
        if self.passed is None:
            raise JudgmentFailed(self.failure)
        return self.passed


class JudgmentFailed(RuntimeError):
    """A verdict was needed, and the judge gave none."""
