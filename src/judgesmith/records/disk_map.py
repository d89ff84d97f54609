"""A dict on disk, for what must not grow in memory with a file."""

import pickle
import sqlite3
import weakref
from collections.abc import Iterator, MutableMapping, ValuesView
from typing import TypeVar

from judgesmith.errors import InputError

V = TypeVar("V")


class DiskMap(MutableMapping[str, V]):
    """Keeps the order of insertion. A value read is a copy. Not even a kill leaves its file behind."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._database.close)
        self._database.executescript("PRAGMA journal_mode = OFF; CREATE TABLE map (key TEXT UNIQUE, value)")

    def __getitem__(self, key: str) -> V:
        if (found := self._run("SELECT value FROM map WHERE key = ?", key).fetchone()) is None:
            raise KeyError(key)
        return pickle.loads(found[0])

    def __setitem__(self, key: str, value: V) -> None:
        upsert = "INSERT INTO map VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET value = excluded.value"
        self._run(upsert, key, pickle.dumps(value))

    def __delitem__(self, key: str) -> None:
        if not self._run("DELETE FROM map WHERE key = ?", key).rowcount:
            raise KeyError(key)

    def __iter__(self) -> Iterator[str]:
        return (key for (key,) in self._run("SELECT key FROM map ORDER BY rowid"))

    def __len__(self) -> int:
        return self._run("SELECT count(*) FROM map").fetchone()[0]

    def values(self) -> ValuesView[V]:
        return _Values(self)

    def _run(self, statement: str, *values: object) -> sqlite3.Cursor:
        try:
            return self._database.execute(statement, values)
        except sqlite3.OperationalError as error:
            raise InputError(f"temporary file: {error}; set TMPDIR to a folder with room") from None


class _Values(ValuesView[V]):
    """One scan, instead of a search for each key."""

    _mapping: DiskMap[V]

    def __iter__(self) -> Iterator[V]:
        return (
            pickle.loads(value) for (value,) in self._mapping._run("SELECT value FROM map ORDER BY rowid")
        )
