"""The one thread on which a local model runs."""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from threading import RLock


class OwnThread:
    _shared: Future[None] | None

    def __init__(self) -> None:
        self._process = 0
        self._lock()

    def submit(self, work: Callable[[], None]) -> Future[None]:
        with self._lock():
            try:
                return self._pool.submit(self._alone, work)
            except RuntimeError:  # the main thread has returned, and Python lets no pool take more
                self._alone(work)
                done = Future[None]()
                done.set_result(None)
                return done

    def share(self, work: Callable[[], None]) -> Future[None]:
        """As `submit`, but while one such piece of work is unfinished, all callers get that one."""
        with self._lock():
            if self._shared is None or self._shared.done():
                self._shared = self.submit(work)
            return self._shared

    def _alone(self, work: Callable[[], None]) -> None:
        with self._working:
            work()

    def _lock(self) -> RLock:
        if self._process != os.getpid():  # a forked child has none of its parent's threads
            self._pool = ThreadPoolExecutor(1, "judgesmith-engine")
            self._submitting, self._working = RLock(), RLock()
            self._shared = None
            self._process = os.getpid()
        return self._submitting
