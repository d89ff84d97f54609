"""The records that stages exchange."""

from judgesmith.records.cases import GENERAL_RUBRIC, Case, DirectCase, Message, PairCase, Rubric
from judgesmith.records.judgments import (
    JudgeId,
    Judgment,
    PairJudgment,
    PairVerdict,
    ScoreJudgment,
    ScoreVerdict,
    Verdict,
    Winner,
)
from judgesmith.records.rows import DirectRow, PairRow, Row

__all__ = [
    "GENERAL_RUBRIC",
    "Case",
    "DirectCase",
    "DirectRow",
    "JudgeId",
    "Judgment",
    "Message",
    "PairCase",
    "PairJudgment",
    "PairRow",
    "PairVerdict",
    "Row",
    "Rubric",
    "ScoreJudgment",
    "ScoreVerdict",
    "Verdict",
    "Winner",
]
