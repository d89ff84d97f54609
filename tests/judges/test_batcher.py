import threading
from concurrent.futures import wait

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from judgesmith import Judge
from judgesmith.errors import InputError
from judgesmith.judges.batcher import BATCH_SIZE, SCORING_THREADS, WRITING_THREADS, Batcher
from judgesmith.records import GENERAL_RUBRIC, DirectCase
from tests.serve.rig import Held, until


def cases(*responses):
    return [DirectCase(instruction="Task", response=text, rubric=GENERAL_RUBRIC) for text in responses]


def scores(future):
    return [judgment.verdict.score for judgment in future.result(30)]


class Picky(Held):
    def check(self, cases):
        if any(case.response == "refused" for case in cases):
            raise InputError("refused")

    def stream(self, cases, feedback):
        if any(case.response == "late" for case in cases):
            raise InputError("refused late")
        return super().stream([case for case in cases if case.response != "lost"], feedback)


@pytest.fixture
def judge():
    judge = Picky()
    yield judge
    judge.free()


@pytest.fixture
def batcher(judge):
    return Batcher(judge)


def occupy(batcher, threads=SCORING_THREADS, feedback=False):
    """Holds every thread, so that what comes next must wait; one permit then frees one thread."""
    for number in range(threads):
        batcher.submit(cases("wait"), feedback)
        until(lambda number=number: len(batcher.judge.batches) > number)


@settings(max_examples=25)
@given(st.lists(st.lists(st.integers(0, 300), max_size=200), max_size=12))
def test_each_caller_gets_its_own_judgments_in_order(requests):
    batcher = Batcher(Judge.load("length"))
    futures = [batcher.submit(cases(*("x" * n for n in lengths))) for lengths in requests]
    assert list(map(scores, futures)) == requests


def test_judgments_equal_those_of_the_judge_and_carry_its_id(tiny_judge):
    with Judge.load(tiny_judge, backend="transformers") as judge:
        (judgment,), (alone,) = Batcher(judge).submit(cases("good")).result(60), judge.judge(cases("good"))
    assert judgment.judge == judge.id
    assert judgment.verdict.score == alone.verdict.score


def test_waiting_requests_share_a_batch_and_equal_cases_are_judged_once(judge, batcher):
    occupy(batcher)
    first, second = batcher.submit(cases("a", "bb", "a")), batcher.submit(cases("bb", "ccc"))
    judge.permits.release()
    assert (scores(first), scores(second)) == ([1, 2, 1], [2, 3])
    assert judge.batches[SCORING_THREADS:] == [["a", "bb", "ccc"]]


def test_a_caller_does_not_wait_for_its_batch_mates(judge, batcher):
    occupy(batcher)
    quick, slow = batcher.submit(cases("a")), batcher.submit(cases("wait more"))
    judge.permits.release()
    assert scores(quick) == [1]
    assert judge.batches[-1] == ["a", "wait more"]
    assert not slow.done()


@pytest.mark.parametrize("bad", ["refused", "late"])
def test_a_bad_request_fails_only_its_caller(judge, batcher, bad):
    occupy(batcher)
    failing, good = batcher.submit(cases("a", bad)), batcher.submit(cases("bb"))
    judge.permits.release()
    assert scores(good) == [2]
    assert isinstance(failing.exception(30), InputError)


def test_an_engine_error_fails_its_batch_and_the_batcher_lives_on(judge, batcher):
    occupy(batcher)
    futures = [batcher.submit(cases(text)) for text in ("boom", "a")]
    judge.permits.release()
    assert all(isinstance(future.exception(30), RuntimeError) for future in futures)
    assert scores(batcher.submit(cases("a"))) == [1]


def test_a_judge_that_drops_a_case_fails_its_caller(batcher):
    assert "no judgment for 1 of 2" in str(batcher.submit(cases("a", "lost")).exception(30))


def test_cancelled_cases_are_never_started(judge, batcher):
    occupy(batcher)
    dropped, kept = batcher.submit(cases("dropped")), batcher.submit(cases("kept"))
    assert dropped.cancel()
    assert wait([dropped], 0).done
    judge.permits.release()
    assert scores(kept) == [4]
    assert judge.batches[-1] == ["kept"]


def test_a_batch_that_all_callers_left_is_closed(judge, batcher):
    future = batcher.submit(cases("wait", "wait for ever"))
    until(lambda: judge.batches)
    assert future.cancel()
    judge.permits.release()
    until(lambda: not batcher.busy)
    assert judge.closed_early == 1


def test_a_huge_request_does_not_starve_a_small_one(batcher):
    huge = batcher.submit(cases(*(f"wait {n}" for n in range(20 * BATCH_SIZE))))
    assert scores(batcher.submit(cases("a"))) == [1]
    assert huge.cancel()


def test_feedback_does_not_hold_up_scores(batcher):
    occupy(batcher, WRITING_THREADS, feedback=True)
    assert scores(batcher.submit(cases("a"))) == [1]


def test_threads_end_when_idle(batcher):
    before = set(threading.enumerate())
    assert scores(batcher.submit(cases("a"))) == [1]
    until(lambda: set(threading.enumerate()) <= before)
    assert scores(batcher.submit(cases("bb"))) == [2]
