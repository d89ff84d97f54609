"""The cases that the judging benchmarks run on: published prompts, with one copy of each response."""

from collections import defaultdict
from functools import cache
from itertools import combinations, cycle, islice
from pathlib import Path
from random import Random

from judgesmith.formats import Format, JudgeCard
from judgesmith.importers import DATASETS
from judgesmith.models.folders import locate
from judgesmith.records import DirectCase, PairCase

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def as_judge(model: str, folder: Path) -> Path:
    """The model's files, marked as a judge if they are not one. Training changes no speed."""
    for file in locate(model).iterdir():
        (folder / file.name).symlink_to(file.resolve())
    if not JudgeCard.find(folder):
        JudgeCard(format=Format(), base=model, modes=("direct", "pairwise")).save(folder)
    return folder


@cache
def _questions() -> list[list[DirectCase]]:
    """The 80 of prometheus-benches with four different responses, in a seeded order."""
    found = defaultdict(dict)
    for row in DATASETS["prometheus-benches"].read(None):
        found[row.case.prompt][row.case.response] = row.case
    questions = [list(cases.values()) for cases in found.values() if len(cases) == 4]
    Random(0).shuffle(questions)
    return questions


def texts() -> list[str]:
    return [Format().prompt(case) for case in scores(len(_questions())) + short(96)]


def scores(prompts: int, skip: int = 0) -> list[DirectCase]:
    """Four responses to each prompt, which has a rubric and a reference of its own."""
    return [case for cases in _questions()[skip : skip + prompts] for case in cases]


def pairs(prompts: int, skip: int = 0) -> list[PairCase]:
    """The six pairs of each prompt, under the criterion alone, as Prometheus judges them."""
    return [
        PairCase(
            instruction=a.instruction,
            reference=a.reference,
            rubric=a.rubric.criteria,
            response_a=a.response,
            response_b=b.response,
        )
        for cases in _questions()[skip : skip + prompts]
        for a, b in combinations(cases, 2)
    ]


def lone_pairs(prompts: int, skip: int = 0) -> list[PairCase]:
    """One pair a prompt."""
    return pairs(prompts, skip)[::6]


def unshared(prompts: int, skip: int = 0) -> list[DirectCase]:
    """One response a prompt, so no two cases share a rubric, an instruction or a reference."""
    return [cases[index % 4] for index, cases in enumerate(_questions()[skip : skip + prompts])]


def one_rubric(prompts: int, skip: int = 0) -> list[DirectCase]:
    """One response a prompt, under one rubric and with no reference."""
    update = {"rubric": _questions()[-1][0].rubric, "reference": None}
    return [case.model_copy(update=update) for case in unshared(prompts, skip)]


def long(prompts: int, skip: int = 0) -> list[DirectCase]:
    """Nothing shared, and responses of 24,000 characters, made by joining others."""
    cases = []
    for index, case in enumerate(unshared(prompts, skip), skip):
        parts = islice(cycle(scores(len(_questions()))), 4 * index + 4, 4 * index + 200)
        response = "\n\n".join(part.response for part in parts)[:24_000]
        cases.append(case.model_copy(update={"response": response}))
    return cases


def short(prompts: int, skip: int = 0) -> list[DirectCase]:
    """One-line outputs of SFRES, one a prompt, under a one-line rubric."""
    cases = {row.case.prompt: row.case for row in DATASETS["sfres"].read(None)}
    return [
        DirectCase(instruction=case.instruction, response=case.response, rubric="Is it faithful?")
        for case in list(cases.values())[skip : skip + prompts]
    ]
