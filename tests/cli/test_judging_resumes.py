"""The judge command as a process: kills, rivals, pipes and memory."""

import json
import shutil
import signal
import subprocess
import sys
import tracemalloc
from collections import Counter
from threading import Event

import pytest

from judgesmith import Judge
from judgesmith.judges import resume
from judgesmith.records.files import read_rows, write_rows
from judgesmith.storage import fingerprint, write_jsonl
from tests import tiny
from tests.engines.loopback import asked, chat, chat_server

# The kill comes from within, so that it lands at a known point however fast the judge is.
KILLED_AT_THE_EIGHTH_SAVE = """
import itertools, os, signal
from judgesmith.cli import main
from judgesmith.runs import Journal
add, count = Journal.add, itertools.count(1)
Journal.add = lambda *entry: os.kill(os.getpid(), signal.SIGKILL) if next(count) == 8 else add(*entry)
main()
"""


@pytest.fixture
def server():
    with chat_server() as running:
        yield running


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out" / "judged.jsonl"


def numbered(path, count, **more):
    """Prompts fall as the file goes on, so that the judging order is not the file's."""
    write_jsonl(path, ({"instruction": f"{99 - n // 2}", "response": f"r{n}"} | more for n in range(count)))
    return path


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def by_response(body):
    return chat(f"Because. [RESULT] {int(asked(body).rpartition('r')[2]) % 5 + 1}")


def test_a_kill_loses_only_the_request_in_flight_and_a_rival_is_refused(cli, server, tmp_path, out):
    rows = tmp_path / "rows.jsonl"
    write_jsonl(rows, ({"instruction": f"{9 - n}", "response_a": "x", "response_b": "y"} for n in range(5)))
    command = ["judge", rows, "--judge", server.url, "--out", out, "--votes", 2, "--concurrency", 1]
    stuck, killed = Event(), Event()

    def answer(body):
        if len(server.bodies) == 14:
            stuck.set()
            killed.wait(60)
        return chat("No idea." if len(server.bodies) == 3 else f"[RESULT] {'AB'[asked(body).endswith('x')]}")

    server.answer = answer
    with subprocess.Popen([sys.executable, "-m", "judgesmith", *map(str, command)]) as first:
        try:
            assert stuck.wait(60)
            status, _, errors = cli(*command)
        finally:
            first.kill()
    killed.set()
    assert (status, errors) == (2, f"error: another judgesmith process is writing {out}\n")
    assert not out.exists()
    assert list(out.parent.glob("*.partial"))

    status, _, errors = cli(*command)
    assert (status, "13 saved answers reused" in errors) == (0, True)
    requests = [(asked(body), body["seed"]) for body in server.bodies]
    assert Counter(requests) == dict.fromkeys(requests, 1) | {requests[13]: 2}
    assert len(requests) == 5 * 2 * 2 + 1
    assert [(line["id"], line["winner"]) for line in lines(out)] == [(n, "A") for n in range(1, 6)]
    assert list(out.parent.iterdir()) == [out]


def test_a_local_judge_resumes_after_a_kill(cli, tiny_judge, tmp_path, out):
    rows = tmp_path / "rows.jsonl"
    write_rows(rows, tiny.direct_rows(range(3)) + tiny.pair_rows(range(3)))
    command = ["judge", rows, "--judge", tiny_judge, "--backend", "transformers", "--dtype", "float32"]
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_THE_EIGHTH_SAVE, *command, "--out", out])
    assert killed.returncode == -signal.SIGKILL
    assert "(7 saved answers reused)" in cli(*command, "--out", out)[2]
    cli(*command, "--out", tmp_path / "whole.jsonl")
    for resumed, whole in zip(lines(out), lines(tmp_path / "whole.jsonl"), strict=True):
        assert (resumed["id"], resumed["judge"]) == (whole["id"], whole["judge"])
        assert resumed["probabilities"] == pytest.approx(whole["probabilities"], abs=1e-4)


def test_the_order_is_kept_across_windows_and_each_line_names_its_judge(
    cli, server, tmp_path, out, monkeypatch
):
    monkeypatch.setattr(resume, "WINDOW_ROWS", 7)
    server.answer = by_response
    cli("judge", numbered(tmp_path / "rows.jsonl", 30), "--judge", server.url, "--out", out)
    assert [(line["id"], line["score"]) for line in lines(out)] == [(n + 1, n % 5 + 1) for n in range(30)]
    assert {line["judge"]["fingerprint"] for line in lines(out)} == {Judge.load(server.url).id.fingerprint}


@pytest.mark.parametrize(
    ("change", "flags", "calls"),
    [({}, [], 1), ({"rubric": "Kind?"}, [], 4), ({}, ["--feedback"], 4), ({}, ["--max-tokens", 9], 4)],
)
def test_only_the_same_question_reuses_an_answer(cli, server, tmp_path, out, change, flags, calls):
    rows = numbered(tmp_path / "rows.jsonl", 4)
    command = ["judge", rows, "--judge", server.url, "--out", out, "--concurrency", 1]
    server.answer = lambda body: (401, {}) if len(server.bodies) == 4 else by_response(body)
    assert cli(*command)[0] == 2
    numbered(rows, 4, **change)
    assert cli(*command, *flags)[0] == 0
    assert len(server.bodies) == 4 + calls


def test_a_refused_request_is_asked_again_on_resuming(cli, server, tmp_path, out):
    command = ["judge", numbered(tmp_path / "rows.jsonl", 2), "--judge", server.url, "--out", out]
    server.answer = lambda body: (400 if asked(body).endswith("r0") else 401, {})
    assert cli(*command)[0] == 2
    server.answer = by_response
    cli(*command)
    assert [line["score"] for line in lines(out)] == [1, 2]


def test_a_journal_of_the_first_release_resumes(cli, server, tmp_path, out):
    rows, judge = numbered(tmp_path / "rows.jsonl", 3), Judge.load(server.url)
    first, second, _ = (row.case for row in read_rows(rows))
    keys = [
        fingerprint(judge.id.fingerprint, first, False),
        fingerprint("answer", judge.inner.id.fingerprint, second, False),
    ]
    entries = ({"version": 1, "key": key, "value": {"score": 1}} for key in keys)
    write_jsonl(out.with_name(f".{out.name}.journal"), entries)
    cli("judge", rows, "--judge", server.url, "--out", out)
    assert ([line["score"] for line in lines(out)], len(server.bodies)) == ([1, 1, 4], 1)


@pytest.mark.parametrize(
    ("last", "cause"),
    [
        ({"instruction": "i"}, "rows.jsonl: line 10: no response"),
        ({"id": 2, "instruction": "i", "response": "r"}, "line 10: duplicate id '2', first used in line 2"),
        ({"instruction": "i", "response": "r", "reference": "f"}, "no {reference}"),
    ],
)
def test_a_bad_last_row_is_found_before_any_call(cli, server, tmp_path, out, monkeypatch, last, cause):
    monkeypatch.setattr(resume, "WINDOW_ROWS", 2)
    rows, template = numbered(tmp_path / "rows.jsonl", 9), tmp_path / "template"
    write_jsonl(rows, [*lines(rows), last])
    template.write_text("{instruction} {response} [RESULT]")
    status, _, errors = cli("judge", rows, "--judge", server.url, "--template", template, "--out", out)
    assert (status, server.bodies, list(out.parent.iterdir())) == (2, [], [])
    assert cause in errors


@pytest.mark.parametrize(("references", "status"), [([None, None], 1), ([None, "r"], 0)])
def test_the_status_says_when_every_row_failed(cli, tmp_path, out, references, status):
    rows = tmp_path / "rows.jsonl"
    write_jsonl(rows, ({"instruction": "i", "response": "r", "reference": each} for each in references))
    assert cli("judge", rows, "--judge", "rouge", "--out", out)[0] == status
    assert "needs a reference" in lines(out)[0]["failure"]


def test_rows_may_come_through_a_pipe(tmp_path, out):
    rows = numbered(tmp_path / "rows.jsonl", 3).read_bytes()
    command = [sys.executable, "-m", "judgesmith", "judge", "/dev/stdin", "--judge", "length", "--out", out]
    subprocess.run(command, input=rows, check=True)
    assert [line["id"] for line in lines(out)] == [1, 2, 3]


def test_annotators_lines_are_joined_and_pass_fail_is_found(cli, server, tmp_path, out):
    rows = tmp_path / "rows.csv"
    rows.write_text("id,rater,instruction,response,label\n9,a,i,r,pass\n3,a,j,r,fail\n9,b,i,r,fail\n")
    server.answer = chat("[RESULT] pass")
    cli("judge", rows, "--judge", server.url, "--out", out)
    found = [(line["id"], line["labels"], line["score"]) for line in lines(out)]
    assert found == [(9, [True, False], 1), (3, [False, None], 1)]


@pytest.mark.parametrize("limit", [("WINDOW_ROWS", 20), ("WINDOW_BYTES", 40_000)])
def test_memory_does_not_grow_with_the_file(cli, tmp_path, out, monkeypatch, limit):
    monkeypatch.setattr(resume, *limit)
    monkeypatch.setattr(type(Judge.load("length")), "cheap", False)  # so that it is journalled

    def peak(count):
        texts = (f"{n:01000}" for n in range(count))
        rows = tmp_path / "rows.jsonl"
        write_jsonl(rows, ({"id": x, "instruction": x, "response": "r", "rubric": x} for x in texts))
        shutil.rmtree(out.parent, ignore_errors=True)
        tracemalloc.start()
        try:
            assert cli("judge", rows, "--judge", "length", "--out", out)[0] == 0
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    _, small, large = peak(1), peak(100), peak(1500)
    assert large - small < 1400 * 100
