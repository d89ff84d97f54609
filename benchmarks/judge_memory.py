"""Rows a second and peak memory of `judgesmith judge` on growing files, each in a process of its own.

The judge is `length`, made to save every answer as a model judge does. The figures are therefore the
cost of reading, checking, journalling and writing, with no model.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

# getrusage would start from the peak of this process, which has written the file.
JOURNALLED = """
import atexit, re
from pathlib import Path
from judgesmith.cli import main
from judgesmith.judges.baselines import Baseline
Baseline.cheap = False
atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]))
main()
"""


def rows(count):
    """About 600 characters each, all different, five to a prompt."""
    for n in range(count):
        instruction, response = f"Question {n // 5}. " + "Why is that? " * 15, f"{n}: " + "It is so. " * 40
        yield {"id": f"row-{n}", "instruction": instruction, "response": response}


def write(path, count):
    if path.suffix == ".parquet":
        import pyarrow
        from pyarrow.parquet import ParquetWriter

        remaining = rows(count)
        schema = pyarrow.schema(dict.fromkeys(next(rows(1)), pyarrow.string()))
        with ParquetWriter(path, schema) as file:
            while group := list(islice(remaining, 500_000)):
                file.write_table(pyarrow.Table.from_pylist(group))
        return
    with path.open("w", newline="") as file:
        if path.suffix == ".jsonl":
            file.writelines(json.dumps(row) + "\n" for row in rows(count))
        else:
            writer = csv.DictWriter(file, next(rows(1)))
            writer.writeheader()
            writer.writerows(rows(count))


def measure(path):
    """Seconds, and peak resident megabytes."""
    arguments = ["judge", path, "--judge", "length", "--out", path.with_name("judged.jsonl")]
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-c", JOURNALLED, *arguments], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - start, int(done.stdout) / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 100_000, 500_000])
    parser.add_argument("--format", choices=["jsonl", "csv", "parquet"], default="jsonl")
    options = parser.parse_args()
    print("| rows | file, MB | rows a second | peak memory, MB |\n|---|---|---|---|")
    for count in options.rows:
        with tempfile.TemporaryDirectory() as folder:
            write(path := Path(folder, f"rows.{options.format}"), count)
            seconds, peak = measure(path)
            size = path.stat().st_size / 1e6
            print(f"| {count:,} | {size:,.0f} | {count / seconds:,.0f} | {peak:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
