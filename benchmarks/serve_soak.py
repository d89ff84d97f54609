"""Holds many clients on the server, and checks every answer and the server's memory.

python benchmarks/serve_soak.py --model runs/demo/merged --clients 64 --seconds 300
"""

import math
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException
from itertools import pairwise
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

import psutil
import workloads
from serve_speed import apart, as_row, command_line, post, served

from judgesmith import Judge
from judgesmith.records import PairCase

FAULTS = ("lost", "crossed", "wrong")


def distance(one, other):
    """Between log-probabilities, which tell even two nearly certain verdicts apart."""
    a, b = one["probabilities"], other.get("probabilities", {})
    if a.keys() != b.keys() or one.get("feedback") != other.get("feedback"):
        return math.inf
    return max(abs(math.log((a[label] + 1e-6) / (b[label] + 1e-6))) for label in a)


def expectations(folder, options, size, rounding):
    """For each URL, cases whose judgments lie so far apart that none could pass for another."""
    direct = workloads.short(size + 1)
    pairs = [
        PairCase(instruction=a.instruction, rubric=a.rubric, response_a=a.response, response_b=b.response)
        for a, b in pairwise(direct)
    ]
    pools = {}
    with Judge.load(folder, **options) as judge:
        for path, cases in (("/v1/grade", direct), ("/v1/compare", pairs)):
            for feedback in (False, True):
                pool = pools[f"{path}?feedback={feedback}"] = []
                for case, judgment in zip(cases, judge.judge(cases, feedback=feedback), strict=True):
                    line = judgment.to_dict()
                    if judgment.verdict and all(distance(line, kept) > 3 * rounding for _, kept in pool):
                        pool.append((case, line))
    return pools


def outcome(id, expected, answer, everything, rounding):
    if answer.get("id") != id:
        return "crossed"
    if distance(expected, answer) <= rounding:
        return "right"
    return "crossed" if any(distance(other, answer) <= rounding for other in everything) else "wrong"


def client(number, connect, pools, deadline, rounding):
    random, counts, connection = Random(number), Counter(), connect()
    everything = [line for pool in pools.values() for _, line in pool]
    while time.monotonic() < deadline:
        turn = counts["requests"]
        (url,) = random.choices(list(pools), [1 if url.endswith("True") else 4 for url in pools])
        listed = random.random() < 0.25
        picks = random.choices(pools[url], k=random.randint(1, 8) if listed else 1)
        rows = [as_row(case, f"{number}-{turn}-{place}") for place, (case, _) in enumerate(picks)]
        counts["requests"] += 1
        try:
            status, body = post(connection, url, rows if listed else rows[0])
        except (OSError, HTTPException, ValueError):
            status, body = None, []
            connection.close()
        answers = body if listed else [body]
        if status != 200 or len(answers) != len(rows):
            counts["lost"] += len(rows)
            time.sleep(0.1)
            continue
        for row, (_, expected), answer in zip(rows, picks, answers, strict=True):
            counts[outcome(row["id"], expected, answer, everything, rounding)] += 1
    return counts


def megabytes(process):
    """With its children, since vLLM may run its engine in one."""
    return sum(each.memory_info().rss for each in (process, *process.children(recursive=True))) / 2**20


def main():
    # In bfloat16, rounding alone can change a word of the feedback.
    parser = command_line(__doc__, "float32")
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--cases", type=int, default=24, help="tried for each kind of request")
    parser.add_argument("--max-tokens", type=int, default=16)
    parser.add_argument("--rounding", type=float, default=0.002, help="allowed in a log-probability")
    parser.add_argument(
        "--growth", type=float, default=0.05, help="allowed in memory after the second period"
    )
    args = parser.parse_args()
    options = {"backend": args.backend, "dtype": args.dtype, "max_tokens": args.max_tokens}
    period = min(60, args.seconds / 5)

    with TemporaryDirectory() as scratch:
        folder = workloads.as_judge(args.model, Path(scratch))
        pools = apart(expectations, folder, options, args.cases, args.rounding)
        print("distinct judgments:", ", ".join(f"{len(pool)} for {url}" for url, pool in pools.items()))
        if min(map(len, pools.values())) < 2:
            sys.exit(
                "too few distinct judgments to catch a crossed answer; raise --cases, or train the model"
            )
        with served(folder, options) as (process, connect), ThreadPoolExecutor(args.clients) as threads:
            start, server, levels = time.monotonic(), psutil.Process(process.pid), []
            job = connect, pools, start + args.seconds, args.rounding
            clients = [threads.submit(client, number, *job) for number in range(args.clients)]
            for number in range(1, round(args.seconds / period) + 1):
                samples = []
                while not samples or time.monotonic() < start + number * period:
                    samples.append(megabytes(server))
                    time.sleep(period / 60)
                levels.append(median(samples))
                print(
                    f"{number * period:5.0f} s: RSS {levels[-1]:.0f} MB, peak {max(samples):.0f} MB",
                    flush=True,
                )
            counts = sum((each.result() for each in clients), Counter())

    # The first period fills the allocator's pools and the prefix cache.
    growth = levels[-1] / levels[1] - 1
    print(", ".join(f"{counts[name]:,} {name}" for name in ("requests", "right", *FAULTS)))
    print(f"memory grew {growth:+.1%} after the second period; the server exited with {process.returncode}")
    if (
        any(counts[name] for name in FAULTS)
        or not counts["right"]
        or growth > args.growth
        or process.returncode
    ):
        sys.exit("FAILED")


if __name__ == "__main__":
    main()
