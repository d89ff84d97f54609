"""Judgments a second: both of judgesmith's engines beside prometheus-eval and `transformers.generate`.

All get the same weights, precision and cases, in processes of their own that take turns. Loading
and a warm-up are not timed, and no contender meets a timed prompt twice. A contender is a function
of contenders.py and its arguments, separated by `|`.

On a GPU, give each vLLM its `gpu_memory_utilization`. The peers need
`pip install --no-deps prometheus-eval fschat`.
"""

import argparse
import os
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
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


# Work whose prompts open alike takes different ones, or it would find them in a cache.
WORK = {
    "scores": Work("scores", range(12)),
    "feedback": Work("scores", range(12, 24), FEEDBACK),
    "pairs": Work("pairs", range(5)),
    "one-rubric": Work("one_rubric", range(16)),
    "unshared": Work("unshared", range(24, 36)),
    "unshared-feedback": Work("unshared", range(36, 48), FEEDBACK),
    "lone-pairs": Work("lone_pairs", range(5, 11)),
    "long": Work("long", range(48, 50)),
    "short": Work("short", range(96)),
    "single": Work("unshared", range(50, 58), singly=True),
    "single-feedback": Work("unshared", range(58, 60), FEEDBACK, singly=True),
}
CONTENDERS = [
    "judgesmith|transformers",
    'judgesmith|vllm|{"vllm": {"enforce_eager": false}}',
    'prometheus_eval|{"enforce_eager": false}',
    "generate|sdpa|1|8",
    "bare|sdpa",
]

_run = None


def load(contender: str, folder: str, long: bool) -> None:
    import contenders

    from judgesmith.models.hardware import keep_freed_memory

    global _run
    os.dup2(2, 1)
    keep_freed_memory()  # for all, as our engines do it for themselves
    name, *arguments = contender.split("|")
    _run = getattr(contenders, name)(folder, *arguments)
    if long:  # an engine whose length follows the data grows now
        _run(workloads.long(1, -2), 0)
    _run(workloads.scores(1, -3), 4)


def measure(work: Work, trial: bool) -> float:
    start, count = work.prompts.start, len(work.prompts)
    if trial:
        start, count = 60 + start // 4, max(1, count // 4)
    cases = getattr(workloads, work.cases)(count, start)
    started = time.perf_counter()
    for batch in [[case] for case in cases] if work.singly else [cases]:
        _run(batch, work.feedback)
    return len(cases) / (time.perf_counter() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=workloads.MODEL)
    parser.add_argument("--random-7b-layers", type=int, help="instead, this many random layers of 7B width")
    parser.add_argument("--work", nargs="+", choices=WORK, default=list(WORK))
    parser.add_argument("--contenders", nargs="+", default=CONTENDERS)
    parser.add_argument("--trial", action="store_true", help="a few other prompts, for choosing settings")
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
        names = [name.replace("|", " ") for name in processes]
        print("| work |", " | ".join(names), "|\n|" + "---|" * (len(names) + 1))
        for title in options.work:
            rates = {
                name: process.submit(measure, WORK[title], options.trial).result()
                for name, process in processes.items()
                if not name.startswith("bare") or title in ("scores", "pairs")
            }
            best = max((rates[name] for name in rates if name.startswith(("prom", "generate"))), default=None)
            cells = {name: f"{rate:.3f}" for name, rate in rates.items()}
            cells |= {n: f"{cells[n]} ({rates[n] / best:.2f}x)" for n in rates if best and "judgesmith" in n}
            print(f"| {title} |", " | ".join(cells.get(name, "") for name in processes), "|", flush=True)


if __name__ == "__main__":
    main()
