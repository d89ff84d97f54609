"""The judge command."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer
from tqdm import tqdm

from judgesmith.cli.file_options import FileOptions
from judgesmith.cli.options import JUDGE, JudgeOptions, Scale, grouped
from judgesmith.cli.output import check_output
from judgesmith.eval.scales import scaler
from judgesmith.judges import load_judge
from judgesmith.judges.resume import Batch, windows
from judgesmith.records import Judgment, Row
from judgesmith.records.disk_map import DiskMap
from judgesmith.records.files import JUDGMENT_COLUMNS, spool_rows
from judgesmith.records.tables import column_name
from judgesmith.runs import temporary_journal
from judgesmith.runs.writer import sole_writer
from judgesmith.storage import write_jsonl

app = typer.Typer()


@app.command("judge")
@grouped
def judge_(
    file: Annotated[Path, typer.Argument(help="JSONL, JSON, CSV, TSV, Parquet or xlsx.")],
    judge: Annotated[str, typer.Option(help=JUDGE)],
    out: Annotated[Path, typer.Option(help="The JSONL file to write.")],
    reading: FileOptions,
    judging: JudgeOptions,
    scale: Scale = None,
    feedback: Annotated[bool, typer.Option("--feedback", help="Write feedback too; slower.")] = False,
) -> None:
    """Judge every row of a file. After a kill, the same command resumes."""
    check_output(out, file)
    config, failures = judging.config(), _Failures()
    with sole_writer(out):
        with tqdm(desc="reading", unit="row", delay=1, mininterval=1) as reading_bar:
            rows = spool_rows(file, reading.layout(), reading_bar.update)
        scaled = scaler(rows, scale, str(file), DiskMap()) or (lambda row: row)
        with load_judge(judge, config) as loaded, temporary_journal(out) as journal:
            for window in () if loaded.cheap else windows(map(scaled, rows)):
                loaded.check([row.case for row in window])
            with closing(Batch(loaded, journal, len(rows), feedback)) as batch:
                write_jsonl(out, _lines(map(scaled, rows), batch, failures))
    reused = f" ({batch.reused} saved answers reused)" if batch.reused else ""
    example = f", as in: {failures.first}" if failures.count else ""
    print(
        f"{len(rows)} judgments in {out}{reused}, of which {failures.count} failed{example}", file=sys.stderr
    )
    if failures.count == len(rows):
        raise typer.Exit(1)


@dataclass
class _Failures:
    count: int = 0
    first: str | None = None


def _lines(rows: Iterable[Row], batch: Batch, failures: _Failures) -> Iterator[dict[str, Any]]:
    for window in windows(rows):
        for row, judgment in zip(window, batch.judge([row.case for row in window]), strict=True):
            failures.count += judgment.verdict is None
            failures.first = failures.first or judgment.failure
            yield _line(row, judgment)


def _line(row: Row, judgment: Judgment) -> dict[str, Any]:
    """Labels and other columns are carried through, renamed if they could pass for the judgment's."""
    given = row.model_dump(include={"label", "labels", "feedback"}, exclude_none=True) | row.extra
    carried = {
        f"row_{name}" if column_name(name) in JUDGMENT_COLUMNS else name: given[name] for name in given
    }
    return {"id": row.id} | judgment.to_dict() | carried
