"""Judgments come through every wrapper as they are made, and closing a stream reaches the engine."""

import inspect

import pytest

from judgesmith import DirectCase, Judge, PairCase
from judgesmith.engines.server import ServerEngine
from judgesmith.judges.pairs import BothOrders
from judgesmith.judges.resume import WINDOW_BYTES, WINDOW_ROWS, windows
from judgesmith.judges.saving import Saving
from tests.engines.loopback import asked, chat

PAIRS = [PairCase(instruction=str(n), response_a="short", response_b="the longer") for n in range(5)]


@pytest.mark.parametrize(
    ("options", "label", "calls"),
    [({"swap": False}, "A", 1), ({}, "A", 2), ({"mode": "direct"}, "3", 2), ({"votes": 2}, "A", 12)],
)
def test_the_first_judgment_comes_early_and_closing_reaches_the_engine(
    server, monkeypatch, options, label, calls
):
    opened, stream = [], ServerEngine.stream
    monkeypatch.setattr(ServerEngine, "stream", lambda *asked: opened.append(stream(*asked)) or opened[-1])
    server.answer = chat(f"[RESULT] {label}")
    judge = Judge.load(server.url, concurrency=1, **options).through(lambda part: Saving(part, None, list))
    judgments = judge.stream(PAIRS, False)
    index, first = next(judgments)
    assert (index, first.failure, len(server.bodies)) == (0, None, calls)
    judgments.close()
    assert {inspect.getgeneratorstate(each) for each in opened} == {inspect.GEN_CLOSED}


def test_answers_in_any_order_meet_their_own_case(server, monkeypatch):
    stream = ServerEngine.stream
    monkeypatch.setattr(ServerEngine, "stream", lambda *asked: iter(sorted(stream(*asked), reverse=True)))
    verdicts = {"short": "A", "the longer": "B", "alone": "2"}
    server.answer = lambda body: chat(f"[RESULT] {verdicts[asked(body).splitlines()[-1]]}")
    cases = [PAIRS[0], DirectCase(instruction="i", response="alone"), PAIRS[1].swapped(), PAIRS[0]]
    first, direct, swapped, again = (each.verdict for each in Judge.load(server.url).judge(cases))
    assert (first.orders, direct.score, swapped.orders, again) == (("B", "B"), 2, ("A", "A"), first)
    assert len(server.bodies) == 5


def test_a_judge_that_only_decides_streams_too():
    judge = BothOrders(Judge.load("length"), 0)
    found = {index: judgment.verdict.winner for index, judgment in judge.stream(PAIRS * 60, False)}
    assert found == dict.fromkeys(range(300), "B")


def test_a_window_ends_at_either_limit():
    assert list(map(len, windows(range(WINDOW_ROWS + 1)))) == [WINDOW_ROWS, 1]
    assert list(map(len, windows(["x" * (WINDOW_BYTES // 2)] * 5))) == [2, 2, 1]
