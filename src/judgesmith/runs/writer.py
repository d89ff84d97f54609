"""One process at a time for a result file."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from judgesmith.errors import InputError


@contextmanager
def sole_writer(result: Path) -> Iterator[None]:
    """Refuses a second process, and clears away what a killed one had half written."""
    if result.is_dir():
        raise InputError(f"{result} is a folder; give a file to write")
    result.parent.mkdir(parents=True, exist_ok=True)
    path = result.with_name(f".{result.name}.lock")
    try:
        lock = FileLock(path).acquire(blocking=False)
    except Timeout:
        raise InputError(f"another judgesmith process is writing {result}") from None
    with lock:
        try:
            for partial in result.parent.glob(f".{glob.escape(result.name)}.*.partial"):
                if partial.name.removeprefix(f".{result.name}.").removesuffix(".partial").isdigit():
                    partial.unlink()
            yield
        finally:
            with suppress(OSError):  # Windows cannot delete it while it is held
                path.unlink()
