"""Judgments a second: both of judgesmith's engines beside prometheus-eval and `transformers.generate`.

All get the same weights, precision and cases, in processes of their own that take turns. Loading and a
warm-up are not timed, prefix caches are emptied before each timing, and the best of the rounds counts.
A contender is a function of contenders.py and its arguments, separated by `|`. On a GPU, give each vLLM its
`gpu_memory_utilization`. The peers need `pip install --no-deps prometheus-eval fschat`.
"""

import argparse
import os
import sys
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import workloads

FEEDBACK = 130


@dataclass(frozen=True)
class Work:
    cases: str
    """A function of workloads.py."""
    prompts: range
    feedback: int = 0
    singly: bool = False


WORK = {
    "scores": Work("scores", range(8)),
    "feedback": Work("scores", range(8, 18), FEEDBACK),
    "pairs": Work("pairs", range(18, 21)),
    "one-rubric": Work("one_rubric", range(21, 33)),
    "unshared": Work("unshared", range(33, 41)),
    "unshared-feedback": Work("unshared", range(41, 49), FEEDBACK),
    "lone-pairs": Work("lone_pairs", range(49, 53)),
    "long": Work("long", range(53, 54)),
    "short": Work("short", range(64)),
    "single": Work("unshared", range(54, 59), singly=True),
    "single-feedback": Work("unshared", range(59, 60), FEEDBACK, singly=True),
}
CONTENDERS = [
    "judgesmith|transformers",
    # The peer's precision: by default our head is float32, which vLLM on a CPU converts at every step.
    'judgesmith|vllm|{"vllm": {"enforce_eager": false, "hf_overrides": {}}}',
    'prometheus_eval|{"enforce_eager": false}',
    "generate|sdpa|1|8",
    "bare|sdpa",
]

_contender = None


def load(contender: str, folder: str, long: bool) -> None:
    import contenders

    from judgesmith.models.hardware import keep_freed_memory

    global _contender
    os.dup2(2, 1)
    keep_freed_memory()  # for all, as our engines do it for themselves
    name, *arguments = contender.split("|")
    _contender = getattr(contenders, name)(folder, *arguments)
    if long:  # an engine whose length follows the data grows now
        _contender.run(workloads.long(1, 78), 0)
    _contender.run(workloads.scores(1, 77), 4)


def measure(work: Work, trial: bool) -> float:
    start, count = work.prompts.start, len(work.prompts)
    if trial:
        start, count = 60 + start // 4, max(1, count // 4)
    cases = getattr(workloads, work.cases)(count, start)
    _contender.forget()
    started = time.perf_counter()
    for batch in [[case] for case in cases] if work.singly else [cases]:
        _contender.run(batch, work.feedback)
    return len(cases) / (time.perf_counter() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=workloads.MODEL)
    parser.add_argument("--random-7b-layers", type=int, help="instead, this many random layers of 7B width")
    parser.add_argument("--work", nargs="+", choices=WORK, default=list(WORK))
    parser.add_argument("--contenders", nargs="+", default=CONTENDERS)
    parser.add_argument("--trial", action="store_true", help="a few other prompts, for choosing settings")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()

    with ExitStack() as stack:
        folder = stack.enter_context(TemporaryDirectory())
        if options.random_7b_layers:
            from shapes import save_7b_shape

            options.model = stack.enter_context(TemporaryDirectory())
            save_7b_shape(Path(options.model), options.random_7b_layers, workloads.texts())
        workloads.as_judge(options.model, Path(folder))
        processes = {}
        for name in options.contenders:
            processes[name] = stack.enter_context(ProcessPoolExecutor(1, get_context("spawn")))
            processes[name].submit(load, name, folder, "long" in options.work).result()
        rates = {title: defaultdict(float) for title in options.work}
        for _, title, name in product(range(options.rounds), options.work, processes):
            if not name.startswith("bare") or title in ("scores", "pairs"):
                rate = processes[name].submit(measure, WORK[title], options.trial).result()
                print(f"{title}, {name}: {rate:.3f}", file=sys.stderr)
                rates[title][name] = max(rate, rates[title][name])
    show(rates, options.contenders)


def show(rates: dict[str, dict[str, float]], names: list[str]) -> None:
    print(
        "| work |", " | ".join(name.replace("|", " ") for name in names), "|\n|" + "---|" * (len(names) + 1)
    )
    for title, row in rates.items():
        best = max((row[name] for name in row if name.startswith(("prometheus", "generate"))), default=None)
        cells = {name: f"{rate:.3f}" for name, rate in row.items()}
        cells |= {
            name: f"{cells[name]} ({row[name] / best:.2f}x)" for name in row if best and "smith" in name
        }
        print(f"| {title} |", " | ".join(cells.get(name, "") for name in names), "|")


if __name__ == "__main__":
    main()
