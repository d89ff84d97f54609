"""Train a Prometheus-style LLM judge and measure how far it can be trusted."""

from judgesmith.errors import InputError
from judgesmith.judges import Judge
from judgesmith.judges.ranking import Ranking
from judgesmith.judges.reward import JudgeReward
from judgesmith.records import (
    DirectCase,
    Judgment,
    PairCase,
    PairJudgment,
    PairVerdict,
    Rubric,
    ScoreJudgment,
    ScoreVerdict,
)
from judgesmith.records.judgments import JudgmentFailed, PassFail

__all__ = [
    "DirectCase",
    "InputError",
    "Judge",
    "JudgeReward",
    "Judgment",
    "JudgmentFailed",
    "PairCase",
    "PairJudgment",
    "PairVerdict",
    "PassFail",
    "Ranking",
    "Rubric",
    "ScoreJudgment",
    "ScoreVerdict",
]
