"""A judge as a reward function for trl's GRPOTrainer."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any, Literal, get_args

from judgesmith.errors import InputError
from judgesmith.judges.base import Judge
from judgesmith.records.arguments import Instruction, RubricLike, read_list, read_rubric
from judgesmith.records.cells import as_messages, is_blank
from judgesmith.records.judgments import JudgmentFailed
from judgesmith.storage import fingerprint

log = logging.getLogger(__name__)

OnFailure = Literal["neutral", "none", "raise"]


class JudgeReward:
    """A completion's reward is its expected score, on its row's `rubric` and `reference` if it has them.

    trl counts a None as 0 whenever another reward function has a value. So by default a completion whose
    judgment failed gets the mean of its prompt's other completions, which neither helps nor hurts it.
    """

    def __init__(
        self,
        judge: Judge,
        rubric: RubricLike = None,
        *,
        name: str = "judge",
        on_failure: OnFailure = "neutral",
    ) -> None:
        if not isinstance(judge, Judge):
            raise InputError(f"expected a judge from Judge.load, got a {type(judge).__name__}")
        if on_failure not in get_args(OnFailure):
            raise InputError(f"on_failure must be one of {', '.join(get_args(OnFailure))}")
        self.judge, self.rubric, self.on_failure = judge, read_rubric(rubric), on_failure
        self.__name__ = name

    def __call__(
        self, prompts: Sequence[Instruction], completions: Sequence[Instruction], **columns: Any
    ) -> list[float | None]:
        tasks = self._tasks(prompts, columns)
        replies = _column("completions", completions, len(tasks))
        rows = [task | {"response": _text(reply)} for task, reply in zip(tasks, replies, strict=True)]
        judgments = self.judge.grade(rows)
        rewards = [float(each.verdict.value) if each.verdict else None for each in judgments]
        failures = [each.failure for each in judgments if not each.verdict]
        if log_metric := columns.get("log_metric"):
            log_metric(f"rewards/{self.__name__}/failed", len(failures) / len(rows))
        if failures:
            message = f"{len(failures)} of {len(rows)} judgments failed; the first: {failures[0]}"
            if self.on_failure == "raise":
                raise JudgmentFailed(message)
            log.warning("%s: %s", self.__name__, message)
        if self.on_failure == "none":
            return rewards
        return _filled(list(map(fingerprint, tasks)), rewards, training="trainer_state" in columns)

    def _tasks(self, prompts: Sequence[Instruction], columns: Mapping[str, Any]) -> list[dict[str, Any]]:
        prompts = read_list("prompts", prompts, "texts or conversations")
        rubrics, references = (
            _column(name, columns.get(name, [None] * len(prompts)), len(prompts))
            for name in ("rubric", "reference")
        )
        return [
            {"instruction": prompt, "rubric": read_rubric(rubric) or self.rubric, "reference": reference}
            for prompt, rubric, reference in zip(prompts, rubrics, references, strict=True)
        ]


def _column(name: str, values: Any, count: int) -> list[Any]:
    if len(values := read_list(name, values, "values, one for each prompt")) != count:
        raise InputError(f"{name}: {len(values)} values for {count} prompts")
    return list(values)


def _text(completion: Any) -> Any:
    """What the assistant said. Its tool calls and their results are left out."""
    if not isinstance(completion, list | tuple):
        return completion
    said = [turn for turn in completion if not isinstance(turn, dict) or not is_blank(turn.get("content"))]
    return "\n\n".join(turn.content for turn in as_messages(said) if turn.role == "assistant")


def _filled(tasks: Sequence[str], rewards: Sequence[float | None], training: bool) -> list[float | None]:
    """Where all of a task's completions failed they stay None, and so equal."""
    judged = [(task, reward) for task, reward in zip(tasks, rewards, strict=True) if reward is not None]
    if training:
        from accelerate.utils import gather_object

        # A prompt's completions may be spread over processes, all of which the trainer calls in step.
        judged = gather_object(judged)
    groups = defaultdict[str, list[float]](list)
    for task, reward in judged:
        groups[task].append(reward)
    means = {task: fmean(group) for task, group in groups.items()}
    return [
        means.get(task) if reward is None else reward for task, reward in zip(tasks, rewards, strict=True)
    ]
