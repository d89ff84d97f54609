"""Limits, clients that leave, and a judge that is loading or broken."""

import pytest

from judgesmith import Judge
from judgesmith.serve import service
from tests.engines.loopback import chat_server
from tests.serve.rig import JSON, Held, reply, row, serving, until


def opened(client, **headers):
    """A request whose body is yet to be sent."""
    connection = client.connect()
    connection.putrequest("POST", "/v1/grade")
    for name, value in (JSON | headers).items():
        connection.putheader(name.replace("_", "-"), value)
    connection.endheaders()
    return connection


def test_a_full_queue_answers_429_and_what_can_never_fit_413(held):
    with serving(held, max_queue=3) as client:
        waiting = client.send("/v1/grade", [row("wait"), row("a")])
        until(lambda: client.metric("queued_rows") == 2)
        full = client.ask("/v1/grade", [row()] * 2)
        assert (full.status, full.headers["Retry-After"]) == (429, "1")
        assert client.ask("/v1/grade", [row()] * 4).status == 413
        assert client.ask("/v1/grade", row()).status == 200
        held.free()
        assert [each["score"] for each in reply(waiting).body] == [4, 1]
        assert client.ask("/v1/grade", [row()] * 3).status == 200


def test_the_bytes_held_are_bounded_too(held):
    large = row("wait" + "x" * 950)
    with serving(held, max_bytes=1000) as client:
        waiting = [client.send("/v1/grade", large) for _ in range(32)]
        until(lambda: client.metric("queued_rows") == 32)
        assert client.ask("/v1/grade", large).status == 429
        held.free()
        assert {reply(each).status for each in waiting} == {200}


def test_a_body_is_refused_before_it_has_all_been_sent(held):
    with serving(held, max_bytes=1000, body_seconds=0.5) as client:
        assert reply(opened(client, Content_Length="1001")).status == 413
        chunked = opened(client, Transfer_Encoding="chunked")
        chunked.send((b"200\r\n" + b" " * 512 + b"\r\n") * 2)
        assert reply(chunked).status == 413
        assert reply(opened(client, Content_Length="10")).status == 408
        assert client.ask("/v1/grade", iter([b'{"instruction": "a", ', b'"response": "b"}'])).status == 200


def test_a_client_that_leaves_gives_up_its_place_and_its_work(held, logs):
    with serving(held) as client:
        opened(client, Content_Length="10").close()
        leaving = client.send("/v1/grade", [row("wait"), row("wait for ever")])
        until(lambda: len(held.batches) == 2)
        leaving.close()
        until(lambda: client.metric('requests_total{path="/v1/grade",status="499"}') == 2)
        assert client.metric("queued_rows") == 0
        held.permits.release()
        until(lambda: held.closed_early)
    assert "ERROR" not in logs.text


def test_it_is_not_ready_until_a_case_has_been_judged():
    class Cold(Held):
        def stream(self, cases, feedback):
            assert self.permits.acquire(timeout=30)
            return super().stream(cases, feedback)

    with serving(judge := Cold(), ready=False) as client:
        until(lambda: client.server.service.batcher)
        health = client.ask("/health")
        assert (health.status, health.body) == (503, {"status": "loading"})
        assert client.ask("/v1/grade", row()).status == 503
        judge.free()
        until(lambda: client.ask("/health").body == {"status": "ready"})


def test_a_dead_engine_fails_the_health_check_until_it_is_back(held, logs, monkeypatch):
    monkeypatch.setattr(service, "PROBE_SECONDS", 0.01)
    with serving(held) as client:
        held.broken = True
        failed = client.ask("/v1/grade", row("private words"))
        health = client.ask("/health")
        assert (failed.status, health.status, health.body) == (503, 503, {"status": "failing"})
        held.broken = False
        until(lambda: client.ask("/health").status == 200)
    assert "RuntimeError" in logs.text
    assert "private" not in logs.text + str(failed.body)


def test_a_fault_of_our_own_is_logged_without_the_text(held, logs, monkeypatch):
    def broken(values, _):
        raise KeyError(values["response"])

    monkeypatch.setattr("judgesmith.serve.bodies.parse_row", broken)
    with serving(held) as client:
        assert client.ask("/v1/grade", row("private words")).status == 500
    assert ("KeyError" in logs.text, "private" in logs.text) == (True, False)


@pytest.mark.parametrize(
    "template", ["{instruction} {response_a} {response_b}", "{instruction} {response} {reference}"]
)
def test_a_template_for_some_cases_only_can_be_served(tmp_path, template):
    (tmp_path / "prompt").write_text(f"{template} End with [RESULT].")
    with chat_server() as upstream, serving(Judge.load(upstream.url, template=tmp_path / "prompt")) as client:
        assert upstream.bodies
        assert client.ask("/v1/grade", row()).status == 422
