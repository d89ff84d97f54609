"""Faults of servers, injected by a loopback one."""

from concurrent.futures import CancelledError

import pytest

from judgesmith import Judge
from judgesmith.engines import EngineConfig, Request, load_engine
from judgesmith.engines.base import ABANDONED
from judgesmith.errors import InputError, Unavailable
from tests.engines.loopback import chat, chat_server


@pytest.fixture
def server():
    with chat_server() as running:
        yield running


def grade(server, feedback=False, **options):
    with Judge.load(server.url, retries=0, **options) as judge:
        return judge.grade(instruction="Greet.", response="Hi<|im_end|>", feedback=feedback)


def test_a_bare_url_is_a_prompted_judge_on_the_only_model(server):
    assert grade(server).verdict.feedback is None
    verdict = grade(server, feedback=True).verdict
    assert (verdict.score, verdict.feedback) == (4, "Fine.")
    assert server.bodies[0]["model"] == "only"
    assert "<|im_end|>" not in server.bodies[0]["messages"][0]["content"]


def test_several_models_need_a_choice(server):
    server.models = ["one", "two"]
    with pytest.raises(InputError, match=r"one, two.*--model"):
        grade(server)
    assert grade(server, served_model="two").verdict.score == 4


def test_without_probabilities_a_flip_is_a_tie(server):
    server.answer = chat("[RESULT] A")
    verdict = Judge.load(server.url).compare(instruction="Greet.", response_a="Hi", response_b="No").verdict
    assert (verdict.winner, verdict.orders) == ("tie", ("A", "B"))


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (chat("<think>perhaps [RESULT] 3", "length"), "limit of 1024 tokens"),
        (chat(None), "empty"),
        ((200, {"choices": []}), "no completion"),
        ((400, {"error": {"message": "too long"}}), "too long"),
    ],
)
def test_a_bad_reply_is_a_failure_and_is_not_asked_for_again(server, answer, reason):
    server.answer = answer
    assert reason in grade(server).failure
    assert len(server.bodies) == 1


def test_a_server_without_logprobs_gives_no_score(server, tiny_judge):
    server.answer = 200, {"choices": [{"text": " 4"}]}
    assert "no probabilities" in grade(server, format=tiny_judge).failure


def test_only_the_named_key_is_sent_and_no_error_shows_it(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-another-service")
    monkeypatch.delenv("JUDGESMITH_API_KEY", raising=False)
    grade(server)
    monkeypatch.setenv("JUDGESMITH_API_KEY", "sesame")
    server.answer = 401, {"error": {"message": "sesame is wrong"}}
    with pytest.raises(Unavailable, match="JUDGESMITH_API_KEY") as error:
        grade(server)
    assert server.keys == ["Bearer none", "Bearer sesame"]
    assert "sesame" not in str(error.value)


def test_new_weights_behind_the_same_name_are_asked_again(server, cli, tmp_path):
    (tmp_path / "rows.csv").write_text("instruction,response,label\nGreet.,Hi,4\n")
    for asked in (1, 2):
        assert cli("eval", tmp_path / "rows.csv", "--judge", server.url, "--out", tmp_path / "report")[0] == 0
        assert len(server.bodies) == asked


def test_no_more_calls_are_paid_for_once_the_work_is_abandoned(server):
    engine = load_engine(server.url, EngineConfig(concurrency=1))
    before = ABANDONED.set(lambda: len(server.bodies) >= 2)
    with pytest.raises(CancelledError):
        engine.generate([Request("Hi", 4)] * 10)
    ABANDONED.reset(before)
    assert len(server.bodies) == 2
