"""The bound on what the server holds at once. Used from the event loop only."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from fastapi import HTTPException

RETRY = {"Retry-After": "1"}


class Room:
    def __init__(self, size: int) -> None:
        self.size, self.used = size, 0

    @contextmanager
    def share(self) -> Iterator[Callable[[int], None]]:
        """A function that takes more room, or answers 429. All of it is given back at the end."""
        taken = 0

        def take(amount: int) -> None:
            nonlocal taken
            if self.used + amount > self.size:
                raise HTTPException(429, "the queue is full; try again shortly", RETRY)
            self.used += amount
            taken += amount

        try:
            yield take
        finally:
            self.used -= taken
