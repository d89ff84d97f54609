"""An order of several responses, from their scores or from the verdicts on their pairs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations
from statistics import fmean

from pydantic import Field

from judgesmith.errors import InputError
from judgesmith.records import Judgment, PairJudgment, ScoreJudgment
from judgesmith.records.judgments import SHARE_OF_A, Result

MOST_IN_PAIRS = 64


class Ranking(Result):
    """Each response is known by its index in the list that was given."""

    order: tuple[tuple[int, ...], ...]
    """Groups of tied responses, best first."""
    scores: tuple[float | None, ...]
    """Each response's expected score, or its share of wins. None if it is unranked."""
    failures: dict[int, str]
    """Why each unranked response has no place."""
    judgments: dict[tuple[int, ...], Judgment] = Field(repr=False)
    """By the response or the pair that was judged. Of equal responses, only the first is."""

    @property
    def best(self) -> int | None:
        """The first of the leaders. None if any response is unranked, since that one may be better."""
        return None if self.failures else self.order[0][0]


def all_pairs(texts: Sequence[str]) -> list[tuple[str, str]]:
    if len(distinct := dict.fromkeys(texts)) > MOST_IN_PAIRS:
        raise InputError(f"at most {MOST_IN_PAIRS} responses can be ranked pairwise, not {len(distinct):,}")
    return list(combinations(distinct, 2))


def by_scores(texts: Sequence[str], judgments: Sequence[ScoreJudgment], tie_band: float) -> Ranking:
    """`judgments` has one for each distinct text."""
    judged = dict(zip(dict.fromkeys(texts), judgments, strict=True))
    scores = {text: each.verdict.value for text, each in judged.items() if each.verdict}
    failures = {text: each.failure for text, each in judged.items() if each.failure is not None}
    return _ranking(texts, scores, failures, {(text,): each for text, each in judged.items()}, tie_band)


def by_wins(texts: Sequence[str], judgments: Sequence[PairJudgment]) -> Ranking:
    """`judgments` has one for each of `all_pairs`. A tie is half a win."""
    judged: dict[tuple[str, ...], PairJudgment] = dict(zip(all_pairs(texts), judgments, strict=True))
    failed = {pair: each.failure for pair, each in judged.items() if each.failure is not None}
    failures = _blamed(failed)
    wins: dict[str, list[float]] = {text: [] for text in texts if text not in failures}
    for (a, b), each in judged.items():
        if each.verdict and a in wins and b in wins:
            wins[a].append(SHARE_OF_A[each.verdict.winner])
            wins[b].append(1 - SHARE_OF_A[each.verdict.winner])
    if failures and len(wins) == 1:
        failures[wins.popitem()[0]] = "every response that it could be compared with is unranked"
    scores = {text: fmean(shares or [0.5]) for text, shares in wins.items()}
    return _ranking(texts, scores, failures, judged, 0)


def _blamed(failed: Mapping[tuple[str, ...], str]) -> dict[str, str]:
    """The responses in most failed pairs are left out, until all the rest have met the same rivals."""
    blamed: dict[str, str] = {}
    while failed:
        counts = Counter(text for pair in failed for text in pair)
        most = max(counts.values())
        blamed |= {text: why for pair, why in failed.items() for text in pair if counts[text] == most}
        failed = {pair: why for pair, why in failed.items() if blamed.keys().isdisjoint(pair)}
    return blamed


def _ranking(
    texts: Sequence[str],
    scores: Mapping[str, float],
    failures: Mapping[str, str],
    judged: Mapping[tuple[str, ...], Judgment],
    tie_band: float,
) -> Ranking:
    ranked = {index: scores[text] for index, text in enumerate(texts) if text in scores}
    groups: list[list[int]] = []
    for index in sorted(ranked, key=lambda index: -ranked[index]):
        # Measured from the group's leader, or a chain of small gaps would tie the best with the worst.
        if not groups or ranked[groups[-1][0]] - ranked[index] > tie_band:
            groups.append([])
        groups[-1].append(index)
    first = {text: index for index, text in reversed(list(enumerate(texts)))}
    return Ranking(
        order=tuple(map(tuple, groups)),
        scores=tuple(map(scores.get, texts)),
        failures={index: failures[text] for index, text in enumerate(texts) if text in failures},
        judgments={tuple(first[text] for text in key): each for key, each in judged.items()},
    )
