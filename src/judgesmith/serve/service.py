"""The judge behind the routes: loading it, knowing its health, and waiting for it on a client's behalf."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from itertools import product
from threading import Thread
from time import sleep
from traceback import format_tb
from typing import Any

from fastapi import HTTPException
from starlette.requests import ClientDisconnect

from judgesmith.errors import InputError, Unavailable
from judgesmith.judges import Judge
from judgesmith.judges.batcher import Batcher
from judgesmith.records import GENERAL_RUBRIC, Case, Judgment, PairCase
from judgesmith.serve.queue import RETRY
from judgesmith.serve.schemas import Status

log = logging.getLogger(__name__)

PROBE_SECONDS = 5.0


class Service:
    def __init__(self, load: Callable[[], Judge]) -> None:
        self.status: Status = "loading"
        self.batcher: Batcher | None = None
        # In a batch of its own, a probe's error quotes no user, so it can be logged whole.
        self._prober: Batcher | None = None
        self._loaded = Future[Judge]()
        # Not the loop's own executor, which would keep a stopped server waiting for a download.
        self._loader = Thread(target=self._load, args=[load], daemon=True)
        self._running: set[asyncio.Future[list[Judgment]]] = set()
        self._recovery: asyncio.Task[None] | None = None

    def _load(self, load: Callable[[], Judge]) -> None:
        if self._loaded.set_running_or_notify_cancel():
            try:
                self._loaded.set_result(load())
            except BaseException as error:
                self._loaded.set_exception(error)

    async def start(self) -> None:
        """Weights load at the first case, so the judge is ready only when it has judged one."""
        self._loader.start()
        judge = await asyncio.wrap_future(self._loaded)
        self.batcher, self._prober = Batcher(judge), Batcher(judge)
        await _probe(self._prober)
        self.status = "ready"

    async def judge(
        self, cases: Sequence[Case], feedback: bool, left: Callable[[], Awaitable[object]]
    ) -> list[Judgment]:
        """`left` returns when the client has gone."""
        if self.batcher is None or self.status == "loading":
            raise HTTPException(503, "the judge is still loading", RETRY)
        work = asyncio.wrap_future(self.batcher.submit(cases, feedback))
        leaving: asyncio.Future[Any] = asyncio.ensure_future(left())
        self._running.add(work)
        try:
            await asyncio.wait([work, leaving], return_when=asyncio.FIRST_COMPLETED)
            if not work.done():
                raise ClientDisconnect
        finally:
            self._running.remove(work)
            work.cancel()
            leaving.cancel()
        if work.cancelled():
            raise HTTPException(503, "the server stopped before it could judge this", RETRY)
        error = work.exception()
        if error is None:
            return work.result()
        if isinstance(error, InputError) and not isinstance(error, Unavailable):
            raise error
        log_without_text(error)
        if self.status == "ready" and self._prober:
            self.status = "failing"
            self._recovery = asyncio.create_task(self._recover(self._prober))
        # The error's own words may quote the text of another client in the batch.
        if isinstance(error, Unavailable):
            raise HTTPException(502, "the judge's model cannot be reached", RETRY)
        raise HTTPException(503, "the judge's engine failed", RETRY)

    def abandon(self) -> None:
        for work in self._running:
            work.cancel()

    def close(self) -> None:
        """After the event loop has ended: waits for the work in hand, then gives back the model's memory."""
        while self._loader.is_alive() or any(each and each.busy for each in (self.batcher, self._prober)):
            sleep(0.01)
        if self.batcher:
            self.batcher.judge.close()

    async def _recover(self, prober: Batcher) -> None:
        """A load balancer sends a failing server nothing, so only a probe can show that it works again."""
        while True:
            try:
                await _probe(prober)
            except Exception as error:
                log.error("The judge is failing: %s: %s", type(error).__name__, error)
                await asyncio.sleep(PROBE_SECONDS)
            else:
                self.status = "ready"
                log.info("The judge is answering again.")
                return


def log_without_text(error: BaseException) -> None:
    """An error's message may quote a user's text, so only its type and place are kept."""
    log.error("A request failed with %s:\n%s", type(error).__name__, "".join(format_tb(error.__traceback__)))


async def _probe(prober: Batcher) -> None:
    """Judges the first sample that the judge accepts: a template may need a pair, or refuse a reference."""
    for reference, rubric in product((None, "Two."), (None, GENERAL_RUBRIC.criteria)):
        pair = PairCase(
            instruction="Name a prime.",
            response_a="Two.",
            response_b="Nine.",
            reference=reference,
            rubric=rubric,
        )
        for case in (pair.halves()[0], pair):
            if _accepts(prober.judge, case):
                await asyncio.wrap_future(prober.submit([case]))
                return
    prober.judge.check([pair])


def _accepts(judge: Judge, case: Case) -> bool:
    with suppress(InputError):
        judge.check([case])
        return True
    return False
