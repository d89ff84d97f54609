"""The server under concurrent single-row requests, beside `Judge.judge` on the same cases.

python benchmarks/serve_speed.py --model runs/demo/merged --backend transformers --clients 32
"""

import argparse
import json
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from multiprocessing import get_context
from pathlib import Path
from queue import SimpleQueue
from statistics import quantiles
from tempfile import TemporaryDirectory

import workloads

from judgesmith import Judge
from judgesmith.serve.config import KEY_VARIABLE


def command_line(description, dtype):
    parser = argparse.ArgumentParser(description=description.partition("\n")[0])
    parser.add_argument("--model", default=workloads.MODEL)
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--dtype", default=dtype)
    return parser


def apart(work, *arguments):
    """In a process of its own, so that no engine's memory or threads are left to slow the other side."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


@contextmanager
def served(folder, options):
    """A `judgesmith serve` process that is ready, and a function that connects to it."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in (options | {"port": port}).items()]
    command = [sys.executable, "-m", "judgesmith", "serve", str(folder), *flags]

    def connect():
        return HTTPConnection("127.0.0.1", port, timeout=600)

    def ready():
        with suppress(OSError), closing(connect()) as connection:
            connection.request("GET", "/health")
            return connection.getresponse().status == 200

    with subprocess.Popen(command, env=os.environ | {KEY_VARIABLE: ""}) as process:
        try:
            while not ready():
                if process.poll() is not None:
                    sys.exit("the server did not start")
                time.sleep(0.2)
            yield process, connect
        finally:
            process.terminate()


def post(connection, path, body):
    connection.request("POST", path, json.dumps(body).encode(), {"Content-Type": "application/json"})
    reply = connection.getresponse()
    return reply.status, json.load(reply)


def as_row(case, id):
    return {"id": id} | case.model_dump(mode="json", exclude_none=True)


def time_batch(folder, options, warm, cases):
    with Judge.load(folder, **options) as judge:
        judge.judge(warm)
        start = time.perf_counter()
        judgments = judge.judge(cases)
        return time.perf_counter() - start, [judgment.to_dict() for judgment in judgments]


def time_server(folder, options, warm, cases, clients):
    with served(folder, options) as (_, connect), ThreadPoolExecutor(clients) as pool:
        idle = SimpleQueue()
        for _ in range(clients):
            idle.put(connect())

        def ask(case):
            connection, start = idle.get(), time.perf_counter()
            status, answer = post(connection, "/v1/grade", as_row(case, 0))
            idle.put(connection)
            if status != 200:
                raise RuntimeError(f"{status}: {answer}")
            return time.perf_counter() - start, answer

        list(pool.map(ask, warm))
        start = time.perf_counter()
        waits, answers = zip(*pool.map(ask, cases), strict=True)
        return time.perf_counter() - start, answers, waits


def main():
    parser = command_line(__doc__, "auto")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--prompts", type=int, default=32, help="each has four responses")
    parser.add_argument("--warm", type=int, default=2, help="other prompts, judged before the clock starts")
    args = parser.parse_args()
    options = {"backend": args.backend, "dtype": args.dtype}
    cases, warm = workloads.scores(args.prompts), workloads.scores(args.warm, skip=args.prompts)
    with TemporaryDirectory() as scratch:
        folder = workloads.as_judge(args.model, Path(scratch))
        batch_seconds, expected = apart(time_batch, folder, options, warm, cases)
        server_seconds, answers, waits = time_server(folder, options, warm, cases, args.clients)

    failures = [each["failure"] for each in (*expected, *answers) if "failure" in each]
    # Labels that hold too little probability have still cost their forward pass.
    if skipped := [failure for failure in failures if not failure.startswith("the labels held")]:
        sys.exit(f"{len(skipped)} cases were not computed, so the times mean nothing: {skipped[0]}")
    for name, seconds in (("Judge.judge", batch_seconds), (f"{args.clients} clients", server_seconds)):
        print(f"{name:12} {len(cases)} cases in {seconds:.2f} s: {len(cases) / seconds:.2f} a second")
    cuts = quantiles(waits, n=20, method="inclusive")
    print(f"a request takes {cuts[9]:.2f} s at the median, and {cuts[18]:.2f} s at the 95th percentile")
    both = [(a, b) for a, b in zip(expected, answers, strict=True) if "score" in a and "score" in b]
    gap = max((abs(a["expected_score"] - b["expected_score"]) for a, b in both), default=float("nan"))
    print(f"expected scores differ by at most {gap:.2g}; {len(failures)} judgments failed")
    print(f"the server has {batch_seconds / server_seconds:.0%} of the batch call's throughput")


if __name__ == "__main__":
    main()
