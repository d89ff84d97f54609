"""Checked rows from a request's body."""

import asyncio
from collections.abc import Callable
from typing import Any

from fastapi import HTTPException, Request
from pydantic_core import from_json

from judgesmith.errors import InputError
from judgesmith.records import DirectRow, Row
from judgesmith.records.files import parse_row
from judgesmith.records.text import parse_json
from judgesmith.serve.config import ServeConfig

MOST_FIELDS = 200
# Each level costs the engine work, which other clients would wait for.
MOST_LEVELS, HIGHEST_LEVEL = 101, 1000


async def read_body(request: Request, config: ServeConfig, take: Callable[[int], None]) -> bytes:
    # A foreign web page cannot send this type without a permission that we never give.
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise HTTPException(415, "send the header Content-Type: application/json")
    if request.headers.get("content-encoding", "identity").lower() != "identity":
        raise HTTPException(415, "send the body uncompressed")
    too_large = f"the body is larger than the limit of {config.max_bytes:,} bytes"
    if int(request.headers.get("content-length", 0)) > config.max_bytes:
        raise HTTPException(413, too_large)
    body = bytearray()
    try:
        async with asyncio.timeout(config.body_seconds):
            async for chunk in request.stream():
                if len(body) + len(chunk) > config.max_bytes:
                    raise HTTPException(413, too_large)
                take(len(chunk))
                body += chunk
    except TimeoutError:
        cause = f"the body did not arrive within {config.body_seconds:g} seconds"
        raise HTTPException(408, cause, {"Connection": "close"}) from None
    return bytes(body)


def parse_body(body: bytes, kind: type[Row], most_rows: int) -> Row | list[Row]:
    values = _json(body)
    if not isinstance(values, list):
        return _row(values, 1, kind)
    if len(values) > most_rows:
        raise HTTPException(413, f"{len(values):,} rows can never fit the queue of {most_rows:,}; send fewer")
    rows = []
    for number, each in enumerate(values, 1):
        try:
            rows.append(_row(each, number, kind))
        except InputError as error:
            raise InputError(f"row {number}: {error}") from None
    return rows


def _json(body: bytes) -> Any:
    try:
        return from_json(body, allow_inf_nan=False)
    except ValueError:
        pass
    # The files' parser words every other fault, but it allows NaN, which data frames write.
    try:
        parse_json(body.decode())
    except UnicodeDecodeError:
        raise HTTPException(400, "the body is not UTF-8 text") from None
    except InputError as error:
        raise HTTPException(400, str(error)) from None
    raise HTTPException(400, "not valid JSON: it holds NaN or Infinity")


def _row(values: Any, number: int, kind: type[Row]) -> Row:
    if not isinstance(values, dict):
        raise InputError("a row is a JSON object")
    if len(values) > MOST_FIELDS:
        raise InputError(f"a row has at most {MOST_FIELDS} fields")
    if values.get("feedback") is True:
        raise InputError("to ask for feedback, add ?feedback=true to the URL")
    try:
        row = parse_row(values, number)
    except InputError as error:
        # A client has no command-line flags to name a column with.
        raise InputError(str(error).partition("; name one with --")[0]) from None
    if not isinstance(row, kind):
        raise InputError(f"a row of this kind goes to /v1/{'compare' if kind is DirectRow else 'grade'}")
    levels = row.case.rubric.levels if row.case.rubric else {}
    if len(levels) > MOST_LEVELS or any(abs(level) > HIGHEST_LEVEL for level in levels):
        raise InputError(f"rubric: at most {MOST_LEVELS} levels, from -{HIGHEST_LEVEL} to {HIGHEST_LEVEL}")
    return row
