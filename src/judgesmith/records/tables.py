"""A JSONL, JSON, CSV, TSV, Parquet or xlsx file as dicts, each with its place in the file."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import copyfileobj
from tempfile import NamedTemporaryFile
from typing import Any

from pydantic_core import to_jsonable_python

from judgesmith.errors import InputError
from judgesmith.records.headers import Entry, Names, column_name
from judgesmith.records.json_files import read_json
from judgesmith.records.sheets import read_delimited
from judgesmith.records.text import NESTING_LIMIT, ROW_LIMIT, TOO_DEEP, TOO_LONG
from judgesmith.records.workbooks import read_workbook

__all__ = ["READERS", "column_name", "read_table"]

_STDIN = Path("/dev/stdin")


def read_table(path: Path, columns: frozenset[str], id_column: str = "id") -> Generator[Entry, None, None]:
    """The file's rows, less the blank ones. `columns` are the names by which a header is known."""
    empty = True
    try:
        if path.is_dir():
            raise InputError("this is a folder; give a file")
        if not path.exists():
            raise InputError("no such file")
        suffix = path.suffix.lower() or (".jsonl" if path.is_fifo() or path == _STDIN else "")
        if (reader := READERS.get(suffix)) is None:
            raise InputError(f"cannot tell the format; the name must end in one of {', '.join(READERS)}")
        names = Names(columns, frozenset({"id", column_name(id_column)}))
        with _rereadable(path, suffix) as file:
            for entry in reader(file, names) if file.stat().st_size else ():
                empty = False
                yield entry
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    if empty:
        raise InputError(f"{path}: the file is empty: it holds no rows")


@contextmanager
def _rereadable(path: Path, suffix: str) -> Iterator[Path]:
    """Every reader looks ahead in its file, which would use up a pipe."""
    if not path.is_fifo() and path != _STDIN:
        yield path
        return
    with NamedTemporaryFile(suffix=suffix) as copy, path.open("rb") as pipe:
        copyfileobj(pipe, copy)
        copy.flush()
        yield Path(copy.name)


def _read_parquet(path: Path, names: Names) -> Iterator[Entry]:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    try:
        # Unbuffered, a whole row group is loaded, and one may hold the whole file.
        with ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
            _check_parquet(file)
            number = 0
            for batch in file.iter_batches(batch_size=256):
                large = batch.nbytes > ROW_LIMIT
                for index in range(len(batch)) if large else ():
                    if batch.slice(index, 1).nbytes > ROW_LIMIT:
                        raise InputError(f"row {number + index + 1}: {TOO_LONG}")
                for row in batch.to_pylist():
                    number += 1
                    yield Entry(f"row {number}", to_jsonable_python(row))
    except InputError:
        raise
    except (pyarrow.ArrowException, ValueError) as error:
        raise InputError(f"not a readable Parquet file: {error}") from None


def _check_parquet(file: Any) -> None:
    """What the footer tells before anything is unpacked."""
    if any(column.max_definition_level > NESTING_LIMIT for column in file.schema):
        raise InputError(f"a column is {TOO_DEEP}")
    done = 0
    for group in map(file.metadata.row_group, range(file.num_row_groups)):
        if group.num_rows and group.total_byte_size > ROW_LIMIT * group.num_rows:
            raise InputError(f"one of rows {done + 1} to {done + group.num_rows} is {TOO_LONG}")
        done += group.num_rows


READERS = {
    ".jsonl": read_json,
    ".ndjson": read_json,
    ".json": read_json,
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".parquet": _read_parquet,
    ".xlsx": read_workbook,
}
