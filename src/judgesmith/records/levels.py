"""A rubric's levels, from the two ways in which prometheus-eval writes them."""

import re
from collections.abc import Mapping
from typing import Any

from judgesmith.records.headers import column_name

_LEVEL = re.compile(r"score_?(\d{1,9})_description")
_SCORE_LINE = re.compile(r"\nScore (\d):")


def level_of(header: Any) -> int | None:
    match = isinstance(header, str) and _LEVEL.fullmatch(column_name(header))
    return int(match[1]) if match else None


def gather_levels(values: dict[str, Any]) -> dict[str, Any]:
    """`score1_description`, `score2_description`, ... as `levels`."""
    found = {key: level for key in values if (level := level_of(key)) is not None}
    levels = {
        n: values[key] for key, n in found.items() if values[key] is not None and str(values[key]).strip()
    }
    if not levels:
        return values
    return {key: value for key, value in values.items() if key not in found} | {"levels": levels}


def rubric_fields(value: str | Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(value, str):
        return dict(value) if value.keys() <= {"criteria", "levels"} else gather_levels(dict(value))
    # Only the whole layout counts, a bracketed criterion and five levels, so free text keeps its scale.
    head, *parts = _SCORE_LINE.split(value, maxsplit=6)
    head = head.strip()
    if parts[::2] != list("12345") or head[:1] + head[-1:] != "[]" or not head[1:-1].strip():
        return {"criteria": value}
    return {"criteria": head[1:-1], "levels": dict(enumerate(map(str.strip, parts[1::2]), 1))}
