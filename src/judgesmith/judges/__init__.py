"""Judges: cases in, judgments out."""

from judgesmith.judges.base import Judge, StreamingJudge
from judgesmith.judges.config import JudgeConfig
from judgesmith.judges.load import load_judge
from judgesmith.judges.resume import judge_resumably

__all__ = ["Judge", "JudgeConfig", "StreamingJudge", "judge_resumably", "load_judge"]
