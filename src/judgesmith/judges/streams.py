"""Ending a stream of results when its reader does."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


@contextmanager
def closed_after(stream: Iterator[T]) -> Iterator[Iterator[T]]:
    """Left to the garbage collector, a stream would keep its engine busy while a traceback holds it."""
    try:
        yield stream
    finally:
        if isinstance(stream, Generator):
            stream.close()
