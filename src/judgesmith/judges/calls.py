"""The calls that Python users make on a judge."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from judgesmith.records import Case, DirectCase, Judgment, PairCase, Rubric

Instruction = str | Sequence[Mapping[str, str]]
RubricLike = Rubric | str | Mapping[str, Any] | None


class Calls(ABC):
    @abstractmethod
    def judge(self, cases: Iterable[Case], *, feedback: bool = False) -> list[Judgment]: ...

    def grade(
        self,
        *,
        instruction: Instruction,
        response: str,
        rubric: RubricLike = None,
        reference: str | None = None,
        feedback: bool = False,
    ) -> Judgment:
        case = DirectCase(instruction=instruction, response=response, rubric=rubric, reference=reference)
        return self.judge([case], feedback=feedback)[0]

    def compare(
        self,
        *,
        instruction: Instruction,
        response_a: str,
        response_b: str,
        rubric: RubricLike = None,
        reference: str | None = None,
        feedback: bool = False,
    ) -> Judgment:
        case = PairCase(
            instruction=instruction,
            response_a=response_a,
            response_b=response_b,
            rubric=rubric,
            reference=reference,
        )
        return self.judge([case], feedback=feedback)[0]
