"""Judgments a second: both of judgesmith's engines beside prometheus-eval and `transformers.generate`.

All get the same weights, precision and cases, and each has a process of its own. Loading and a
warm-up are not timed, and no contender meets a timed prompt twice. A contender is a function of
contenders.py and its arguments, separated by `|`.

The peers need `pip install --no-deps prometheus-eval fschat`.
"""

import argparse
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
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
OURS = ["judgesmith|transformers", "judgesmith|vllm"]
PEERS = ["prometheus_eval", "generate|sdpa|1", "generate|sdpa|16"]
BARE = ["bare|sdpa"]


def measure(contender: str, folder: str, options: argparse.Namespace) -> dict[str, float]:
    import contenders

    from judgesmith.models.hardware import keep_freed_memory

    keep_freed_memory()  # as our engines do for themselves
    name, *arguments = contender.split("|")
    rates = {}
    with redirect_stdout(sys.stderr):
        run = getattr(contenders, name)(folder, *arguments)
        # The long case is here so that an engine whose length follows the data has grown before it is timed.
        if "long" in options.work and name == "judgesmith":
            run(workloads.long(1, -2), 0)
        run(workloads.scores(1, -3), 0 if name == "bare" else 4)
        for title in options.work:
            work = WORK[title]
            start, count = work.prompts.start, len(work.prompts)
            if options.trial:
                start, count = 60 + start // 4, max(1, count // 4)
            cases = getattr(workloads, work.cases)(count, start)
            if name == "bare" and title not in ("scores", "pairs"):
                continue
            started = time.perf_counter()
            for batch in [[case] for case in cases] if work.singly else [cases]:
                run(batch, work.feedback)
            rates[title] = len(cases) / (time.perf_counter() - started)
            print(f"{contender}, {title}: {rates[title]:.3f}", flush=True)
    return rates


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=workloads.MODEL)
    parser.add_argument("--work", nargs="+", choices=WORK, default=list(WORK))
    parser.add_argument("--contenders", nargs="+", default=OURS + PEERS + BARE)
    parser.add_argument("--trial", action="store_true", help="a few other prompts, for choosing settings")
    options = parser.parse_args()

    rates = {}
    with TemporaryDirectory() as folder:
        workloads.as_judge(options.model, Path(folder))
        for contender in options.contenders:
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                rates[contender] = process.submit(measure, contender, folder, options).result()
    peers = [name for name in rates if not name.startswith(("judgesmith", "bare"))]
    print(
        "| work |", " | ".join(name.replace("|", " ") for name in rates), "|\n|" + "---|" * (len(rates) + 1)
    )
    for title in options.work:
        best = max((rates[name][title] for name in peers), default=None)
        cells = [
            (f"{own[title]:.3f}" if title in own else "")
            + (f" ({own[title] / best:.2f}x)" if best and name.startswith("judgesmith") else "")
            for name, own in rates.items()
        ]
        print(f"| {title} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
