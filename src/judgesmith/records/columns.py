"""Giving a file's columns our names, worked out once for each set of headers."""

import gc
import re
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from judgesmith.errors import InputError, explain
from judgesmith.records.cells import is_level, is_missing
from judgesmith.records.headers import NUMBERED, column_name, listed
from judgesmith.records.tables import read_table

Values = dict[str, Any]

# One layout serves a file of rows and its judgments, and these may be named for either.
_IN_EITHER = frozenset({"id", "feedback", "criteria", "annotator"})
_RIVALS = {"instruction": "messages", "messages": "instruction", "reference": "reference_answer"}
_RATERS = frozenset({"annotator", "rater", "annotator_id", "rater_id"})
_LABELLED = re.compile(
    r"(?:response|answer|output|completion|model|criteri(?:a|on)|question|turn)_?(\d{1,3})"
)


class Votes(dict[str, Any]):
    """The cells of the annotators' columns, which stand in for a `labels` cell."""


class Header(NamedTuple):
    sources: dict[str, str]
    """Each name that a row gets, and the header that it comes from."""
    annotators: dict[str, str]
    rater: str | None
    """The name of the column that says whose label a line holds."""
    criteria: str | None
    has_levels: bool


class Columns:
    """Known columns get their own names, and the others stay as they were written."""

    def __init__(
        self,
        ours: frozenset[str],
        mapped: Mapping[str, str] = {},
        annotators: Sequence[str] = (),
        is_label: Callable[[Any, Values], bool] | None = None,
        foreign: Iterable[str] = (),
    ) -> None:
        """With `is_label`, numbered columns are taken for annotators' unless some are named.

        `foreign` headers are known to hold something else, whatever they are called.
        """
        self.ours = ours
        self.mapped = {name: header for name, header in mapped.items() if name in ours | _IN_EITHER}
        self.annotators = list(annotators)
        self.headers: dict[str, None] = {}
        self._guessing = self._on_trial = bool(is_label and not annotators)
        self._is_label, self._foreign = is_label, ours.intersection(map(column_name, foreign))
        self._plan = lru_cache(maxsize=1024)(self._work_out)

    def scan(self, path: Path, take: Callable[[Values, Header, str], None]) -> None:
        """Hand `take` each row and its place. An error names the file and the place."""
        known = self.ours.union(map(column_name, [*self.mapped.values(), *self.annotators]))
        # Records form no cycles, and looking for some among them would take half the time.
        collecting = gc.isenabled()
        gc.disable()
        try:
            with closing(read_table(path, known, self.mapped.get("id", "id"))) as entries:
                for place, values in entries:
                    try:
                        take(*self.rename(values), place)
                    except (ValidationError, InputError) as error:
                        cause = explain(error) if isinstance(error, ValidationError) else error
                        raise InputError(f"{path}: {place}: {cause}") from None
        finally:
            if collecting:
                gc.enable()
        if error_text := self._unmatched():
            raise InputError(f"{path}: {error_text}")

    def rename(self, values: Values) -> tuple[Values, Header]:
        header = self._plan(tuple(values))
        # NaN, which alone differs from itself, is a data frame's blank.
        row = {name: cell if (cell := values[key]) == cell else None for name, key in header.sources.items()}
        if header.annotators:
            votes = Votes({name: values.get(header.annotators.get(name, "")) for name in self.annotators})
            if self._on_trial and (cells := [cell for cell in votes.values() if not is_missing(cell)]):
                self._on_trial = False
                if "label" in row and self._is_label and not any(self._is_label(x, row) for x in cells):
                    # They hold something else, such as the annotators' names.
                    self._guessing, self.annotators = False, []
                    self._plan.cache_clear()
                    return self.rename(values)
            row["labels"] = votes
        return row, header

    def missing(self, *names: str) -> InputError:
        """For a row that has none of these columns."""
        flags = " or ".join(f"--column {name}=HEADER" for name in names if name != "messages")
        among = f" among: {listed(self.headers)}" if self.headers else ""
        cause = f"no {' or '.join(names)} column{among}; name one with {flags}"
        return InputError(self._unmatched(names) or cause)

    def _unmatched(self, needed: Sequence[str] = ()) -> str | None:
        seen = set(map(column_name, self.headers))

        def required(name: str, header: str) -> bool:
            if name in needed or name not in _IN_EITHER:
                return True
            return name not in seen and bool(get_close_matches(column_name(header), seen - self.ours, 1, 0.8))

        flags = [(f"--column {name}=", x) for name, x in self.mapped.items() if required(name, x)]
        for flag, header in flags + [("--annotator ", header) for header in self.annotators]:
            if column_name(header) not in seen:
                return f"{flag}{shlex.quote(header)} matches no column among: {listed(self.headers)}"
        return None

    def _work_out(self, headers: tuple[str, ...]) -> Header:
        self.headers.update(dict.fromkeys(headers))
        sources = {name: key for name, header in self.mapped.items() if (key := _find(header, headers))}
        free = [header for header in headers if header not in sources.values()]
        if self._guessing:
            annotators = self._guess(free, {*sources, *map(column_name, free)})
        else:
            annotators = {name: key for name in self.annotators if (key := _find(name, headers))}
        taken = {*sources, *self._foreign, *(self.mapped.keys() - _IN_EITHER)}
        taken |= {_RIVALS[name] for name in taken & _RIVALS.keys()}
        if self.annotators and not self._guessing:
            taken.add("labels")
        for header in free:
            if header in annotators.values():
                continue
            if (name := column_name(header)) in taken:
                name = f"original_{name}"
                while name in headers or name in sources:
                    name += "_"
            elif name not in self.ours:
                name = header
            if name in sources:
                raise InputError(f"two columns are named '{name}'")
            sources[name] = header
        rater, criteria = (
            next((name for name in sources if column_name(name) in names), None)
            for names in (_RATERS, {"criteria"})
        )
        return Header(sources, annotators, rater, criteria, any(map(is_level, sources)))

    def _guess(self, headers: Iterable[str], names: set[str]) -> dict[str, str]:
        if "labels" in names or "labels" in self.mapped:
            return {}
        families: dict[str, dict[str, str]] = {}
        for header in headers:
            if match := NUMBERED.fullmatch(column_name(header)):
                families.setdefault(match[1] or match[3], {})[match[2] or match[4]] = header
        # label_0 is a class. Beside response_1 and response_2, label_1 and label_2 are those responses'.
        numbers = families.get("label", {}).keys()
        if "0" in numbers or numbers == {match[1] for name in names if (match := _LABELLED.fullmatch(name))}:
            families.pop("label", None)
        if len(families) > 1 and "label" not in names:
            found = (header for family in families.values() for header in family.values())
            raise InputError(f"which of {listed(found)} hold the labels? Name each with --annotator")
        if len(families) != 1:
            return {}
        (family,) = families.values()
        ordered = [family[number] for number in sorted(family, key=lambda number: number.zfill(3))]
        self.annotators += [header for header in ordered if header not in self.annotators]
        return {header: header for header in ordered}


def _find(wanted: str, headers: Sequence[str]) -> str | None:
    if wanted in headers:
        return wanted
    found = [header for header in headers if column_name(header) == column_name(wanted)]
    if len(found) > 1:
        raise InputError(f"{wanted!r} could be any of the columns {listed(found)}; write it exactly")
    return found[0] if found else None
