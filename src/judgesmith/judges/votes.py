"""The judge that takes several judges' verdicts as votes, such as one model's under different seeds."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, get_args

from judgesmith.judges.base import Judge, StreamingJudge
from judgesmith.judges.streams import closed_after
from judgesmith.records import Case, DirectCase, Judgment, PairVerdict, ScoreVerdict, Verdict, Winner

_ROUND = 512
"""The cases that one voter takes before the next, while their prompts are still cached."""


@dataclass
class Votes(StreamingJudge):
    """Label probabilities are averaged, and other verdicts counted. Failed votes are left out."""

    voters: Sequence[Judge]

    def __post_init__(self) -> None:
        self.name = self.voters[0].name

    @property
    def on_scale(self) -> bool:
        return all(voter.on_scale for voter in self.voters)

    @property
    def model_name(self) -> str | None:
        return self.voters[0].model_name

    @property
    def always_explains(self) -> bool:
        return all(voter.always_explains for voter in self.voters)

    def retemplated(self) -> Judge | None:
        others = [other for voter in self.voters if (other := voter.retemplated())]
        return Votes(others) if len(others) == len(self.voters) else None

    def check(self, cases: Sequence[Case]) -> None:
        for voter in self.voters:
            voter.check(cases)

    def settings(self) -> Any:
        return [voter.id.fingerprint for voter in self.voters]

    def close(self) -> None:
        for voter in self.voters:
            voter.close()

    def through(self, wrap: Callable[[Judge], Judge]) -> Judge:
        return Votes([voter.through(wrap) for voter in self.voters])

    def stream(self, cases: Sequence[Case], feedback: bool) -> Iterator[tuple[int, Judgment]]:
        *others, last = self.voters
        for start in range(0, len(cases), _ROUND):
            chunk = cases[start : start + _ROUND]
            rounds = [voter.decide(chunk, feedback) for voter in others]
            with closed_after(last.stream(chunk, feedback)) as votes:
                for index, vote in votes:
                    yield start + index, _tally(chunk[index], [*(each[index] for each in rounds), vote])


def _tally(case: Case, judgments: Sequence[Judgment]) -> Judgment:
    votes = [judgment.verdict for judgment in judgments if judgment.verdict]
    if 2 * len(votes) < len(judgments):
        reasons = [judgment.failure for judgment in judgments if judgment.failure]
        return Judgment(failure=f"most votes failed, as in: {reasons[0]}")
    masses = [vote.label_mass for vote in votes if vote.label_mass and vote.probabilities]
    averaged = len(masses) == len(votes)
    if averaged:
        read = [vote.probabilities or {} for vote in votes]
        shares = {label: fmean(each[label] for each in read) for label in read[0]}
    else:
        counts = Counter(map(_label, votes))
        labels = map(str, case.scale) if isinstance(case, DirectCase) else get_args(Winner)
        shares = dict.fromkeys(labels, 0.0) | {label: count / len(votes) for label, count in counts.items()}
    verdict = _leader(case, shares)
    update: dict[str, Any] = {"probabilities": shares, "label_mass": min(masses) if averaged else None}
    if agreeing := next((vote for vote in votes if _label(vote) == _label(verdict)), None):
        update |= {"feedback": agreeing.feedback, "feedback_cut": agreeing.feedback_cut}
    return Judgment(verdict=verdict.model_copy(update=update))


def _leader(case: Case, shares: dict[str, float]) -> Verdict:
    """A split vote is a tie for a pair; for a score, the leader nearest the mean, and then the lower."""
    leaders: list[Any] = [label for label, share in shares.items() if share == max(shares.values())]
    if not isinstance(case, DirectCase):
        return PairVerdict(winner=leaders[0] if len(leaders) == 1 else "tie")
    mean = sum(float(label) * share for label, share in shares.items())
    score = min(map(float, leaders), key=lambda level: (round(abs(level - mean), 9), level))
    return ScoreVerdict(score=int(score) if score.is_integer() else score, expected_score=mean)


def _label(verdict: Verdict) -> str:
    return verdict.winner if isinstance(verdict, PairVerdict) else str(verdict.score).removesuffix(".0")
