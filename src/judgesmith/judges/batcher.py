"""Judging many callers' requests together, on threads that end when there is nothing to do."""

from collections.abc import Iterable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Lock, Thread
from typing import TYPE_CHECKING

from judgesmith.engines.base import ABANDONED
from judgesmith.errors import InputError, Unavailable
from judgesmith.judges.streams import closed_after
from judgesmith.records import Case, Judgment

if TYPE_CHECKING:
    from judgesmith.judges.base import Judge

BATCH_SIZE = 64
# A batch that writes text holds its thread for seconds, and newcomers should not wait for it to end.
SCORING_THREADS, WRITING_THREADS = 4, 32
# Two keep the engine fed between batches, and leave threads for other callers.
_BATCHES_A_REQUEST = 2


@dataclass(eq=False)
class _Request:
    keys: list[str]
    waiting: list[tuple[str, Case]]
    """The distinct cases that no batch has taken."""
    distinct: int
    running: int = 0
    judged: dict[str, Judgment] = field(default_factory=dict)
    future: Future[list[Judgment]] = field(default_factory=Future)
    """Never marked as running, which would forbid cancelling it."""

    def answer(self, key: str, judgment: Judgment) -> None:
        self.judged[key] = judgment
        if len(self.judged) == self.distinct:
            with suppress(InvalidStateError):
                self.future.set_result([self.judged[key] for key in self.keys])

    def fail(self, error: BaseException) -> None:
        with suppress(InvalidStateError):
            self.future.set_exception(error)


_Batch = dict[_Request, list[tuple[str, Case]]]


class Batcher:
    """Safe to call from any thread or event loop. Nothing needs closing."""

    def __init__(self, judge: "Judge") -> None:
        self.judge = judge
        self._lanes = {feedback: _Lane(judge, feedback) for feedback in (False, True)}

    @property
    def busy(self) -> bool:
        return any(lane.threads for lane in self._lanes.values())

    def submit(self, cases: Iterable[Case], feedback: bool = False) -> Future[list[Judgment]]:
        """One judgment for each case, in order. Cancelling the future drops the work that is left."""
        cases = list(cases)
        if not all(isinstance(case, Case) for case in cases):
            raise TypeError("submit() takes a list of DirectCase and PairCase")
        keys = list(map(repr, cases))  # a rubric's levels make a case unhashable
        distinct = list(dict(zip(keys, cases, strict=True)).items())
        request = _Request(keys, distinct, len(distinct))
        request.future.add_done_callback(_wake_waiters)
        try:
            self.judge.check(cases)
        except Exception as error:
            request.fail(error)
        else:
            if cases:
                self._lanes[bool(feedback)].add(request)
            else:
                request.future.set_result([])
        return request.future


def _wake_waiters(future: Future[list[Judgment]]) -> None:
    """Until this call, `concurrent.futures.wait` does not count a cancelled future as done."""
    if future.cancelled():
        future.set_running_or_notify_cancel()


class _Lane:
    """The requests that want feedback, or those that do not."""

    def __init__(self, judge: "Judge", feedback: bool) -> None:
        self.judge, self.feedback = judge, feedback
        self.most_threads = WRITING_THREADS if feedback or judge.always_explains else SCORING_THREADS
        self.threads = 0
        self._queue: dict[_Request, None] = {}
        self._lock = Lock()

    def add(self, request: _Request) -> None:
        with self._lock:
            self._queue[request] = None
            self._hire()
        request.future.add_done_callback(lambda _: self._drop(request))

    def _drop(self, request: _Request) -> None:
        with self._lock:
            self._queue.pop(request, None)

    def _ready(self) -> list[_Request]:
        return [request for request in self._queue if request.running < _BATCHES_A_REQUEST]

    def _hire(self) -> None:
        if self.threads < self.most_threads and self._ready():
            Thread(target=self._work, name="judgesmith-batch").start()
            self.threads += 1

    def _work(self) -> None:
        batch: _Batch = {}
        while batch := self._next(batch):
            self._run(batch)

    def _next(self, finished: _Batch) -> _Batch:
        """Each request gets an equal share of the batch, and what is left of it goes to the back."""
        with self._lock:
            for request in finished:
                request.running -= 1
            batch: _Batch = {}
            room = BATCH_SIZE
            chosen = sorted(self._ready()[:room], key=lambda request: len(request.waiting))
            for number, request in enumerate(chosen):
                share = room // (len(chosen) - number)
                batch[request] = request.waiting[:share]
                room -= len(batch[request])
                request.running += 1
                del request.waiting[:share], self._queue[request]
                if request.waiting:
                    self._queue[request] = None
            if batch:
                self._hire()
            else:
                self.threads -= 1
            return batch

    def _run(self, batch: _Batch) -> None:
        try:
            self._judge(batch)
        except BaseException as error:
            # One caller's bad case may show only here; judging each caller alone finds whose it is.
            apart = len(batch) > 1 and isinstance(error, InputError) and not isinstance(error, Unavailable)
            for request, part in batch.items():
                left = [(key, case) for key, case in part if key not in request.judged]
                if left and not request.future.done():
                    if apart:
                        self._run({request: left})
                    else:
                        request.fail(error)

    def _judge(self, batch: _Batch) -> None:
        cases = {key: case for part in batch.values() for key, case in part}
        callers: dict[str, list[_Request]] = {key: [] for key in cases}
        for request, part in batch.items():
            for key, _ in part:
                callers[key].append(request)
        keys = list(cases)

        def abandoned() -> bool:
            return all(request.future.done() for request in batch)

        ABANDONED.set(abandoned)
        with closed_after(self.judge.stream(list(cases.values()), self.feedback)) as stream:
            for index, judgment in stream:
                for request in callers.pop(keys[index]):
                    request.answer(keys[index], self.judge.signed(judgment))
                if callers and abandoned():
                    return
        if callers:
            raise ValueError(f"{self.judge.name} gave no judgment for {len(callers)} of {len(keys)} cases")
