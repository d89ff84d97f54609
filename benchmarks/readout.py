"""What reading a score at once costs or gains, in speed and in agreement with people, against feedback first.

python benchmarks/readout.py runs/demo/merged
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from judgesmith import Judge
from judgesmith.cli import main as judgesmith
from judgesmith.importers import DATASETS, sample
from judgesmith.records.files import write_rows
from judgesmith.storage import write_jsonl


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("judge")
    parser.add_argument("--set", choices=DATASETS, default="sfres")
    parser.add_argument("--rows", type=int, default=200)
    options = parser.parse_args()
    rows = sample(DATASETS[options.set].read(None), options.rows, 0)
    with TemporaryDirectory() as scratch:
        write_rows(labels := Path(scratch, "labels.jsonl"), rows)
        arguments = ["eval", str(labels)]
        for name, feedback in (("at-once", False), ("after-feedback", True)):
            with Judge.load(options.judge) as judge:  # each with an empty cache
                judge.grade(instruction="Load.", response="Loaded.")
                started = time.perf_counter()
                judgments = judge.judge([row.case for row in rows], feedback=feedback)
                print(f"{name}: {len(rows) / (time.perf_counter() - started):.2f} judgments a second")
            lines = ({"id": row.id} | each.to_dict() for row, each in zip(rows, judgments, strict=True))
            write_jsonl(saved := Path(scratch, f"{name}.jsonl"), (line | {"judge": None} for line in lines))
            arguments += ["--judgments", str(saved)]
        judgesmith(arguments)


if __name__ == "__main__":
    main()
