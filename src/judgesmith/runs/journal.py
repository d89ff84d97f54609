"""An append-only record of finished work, so that nothing is computed or paid for twice."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from judgesmith.errors import InputError
from judgesmith.records.disk_map import DiskMap

VERSION = 1


class Journal:
    """JSON values by key. Each is on disk when `add` returns; a line torn by a kill is dropped."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.resumed = path.exists()
        """Whether an earlier run wrote to it."""
        self._values = DiskMap[Any]()
        self._torn = False
        if not self.resumed:
            return
        with path.open("rb") as file:
            for line in file:
                self._torn = not line.endswith(b"\n")
                try:
                    entry = json.loads(line)
                except ValueError:
                    continue
                if entry["version"] > VERSION:
                    raise InputError(f"{path} was written by a newer judgesmith")
                self._values[entry["key"]] = entry["value"]

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def __getitem__(self, key: str) -> Any:
        return self._values[key]

    def get(self, key: str) -> Any:
        return self._values.get(key)

    def add(self, key: str, value: Any) -> None:
        line = "\n" * self._torn + json.dumps({"version": VERSION, "key": key, "value": value}) + "\n"
        if not self.path.exists():
            self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab") as file:
            file.write(line.encode())
        self._torn = False
        self._values[key] = value


@contextmanager
def temporary_journal(result: Path) -> Iterator[Journal]:
    """A journal beside `result` that outlives only a kill or an error.

    Kept for longer, it would answer for a server whose weights have since changed behind their name.
    """
    journal = Journal(result.with_name(f".{result.name}.journal"))
    yield journal
    journal.path.unlink(missing_ok=True)
