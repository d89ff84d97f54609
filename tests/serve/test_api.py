"""The routes, with the real tiny judge."""

import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from judgesmith import Judge
from judgesmith.records.files import parse_row
from tests import tiny
from tests.serve.rig import JSON, row, serving

PAIR = {"instruction": "Task 1", "response_a": "awful", "response_b": "superb", "rubric": tiny.RUBRIC}


def test_one_row_gives_one_flat_judgment(real, real_judge):
    graded = real.ask("/v1/grade", row("superb", id="q", rubric=tiny.RUBRIC, label=1)).body
    assert (graded["id"], graded["score"], graded["judge"]) == ("q", 5, real_judge.id.model_dump())
    assert "feedback" not in graded
    assert real.ask("/v1/compare", PAIR).body["orders"] == ["B", "B"]


def test_a_list_gives_a_list_and_a_failure_stays_in_its_row(real):
    rows = [row(text, rubric=tiny.RUBRIC) for text in ("awful", "too long " * 2000, "superb")]
    answers = real.ask("/v1/grade", rows).body
    assert [(each["id"], each.get("score")) for each in answers] == [(1, 1), (2, None), (3, 5)]
    assert "tokens" in answers[1]["failure"]
    assert real.ask("/v1/grade", []).body == []


def test_rows_are_read_as_in_files(real, real_judge):
    rubric = {"criteria": tiny.RUBRIC} | {f"score{n}_description": w for n, w in enumerate(tiny.WORDS, 1)}
    given = {"messages": [{"role": "user", "content": "Task 1"}], "response": "good", "rubric": rubric}
    (alone,) = real_judge.judge([parse_row(given, 1).case])
    served = real.ask("/v1/grade", given).body
    assert served["probabilities"] == pytest.approx(alone.verdict.probabilities, abs=1e-4)


def test_results_do_not_depend_on_batch_mates(real, real_judge):
    rows = tiny.direct_rows(range(4)) + tiny.pair_rows(range(4))
    jobs = [(each, index % 3 == 0) for index, each in enumerate(rows)]

    def ask(job):
        path = "grade" if "response" in job[0].to_dict() else "compare"
        return real.ask(f"/v1/{path}?feedback={job[1]}", job[0].to_dict()).body

    with ThreadPoolExecutor(len(jobs)) as clients:
        answers = list(clients.map(ask, jobs))
    for (each, feedback), answer in zip(jobs, answers, strict=True):
        alone = real_judge.judge([each.case], feedback=feedback)[0].verdict
        assert (answer["id"], answer.get("feedback")) == (each.id, alone.feedback)
        assert answer["probabilities"] == pytest.approx(alone.probabilities, abs=1e-4)
        assert ("feedback" in answer) == feedback


def test_feedback_from_a_judge_that_cannot_write_it_is_refused(tiny_judge, tmp_path):
    card = shutil.copytree(tiny_judge, tmp_path / "judge") / "judge_format.json"
    values = json.loads(card.read_text())
    values["format"]["readouts"] = "verdict"
    card.write_text(json.dumps(values))
    with Judge.load(card.parent, backend="transformers") as judge, serving(judge) as client:
        refused = client.ask("/v1/grade?feedback=true", row())
        assert (refused.status, "without feedback" in refused.body["detail"]) == (422, True)
        assert client.ask("/health").status == client.ask("/v1/grade", row()).status == 200


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"", 400, "not valid JSON"),
        (b'{"instruction": "a", "response": "\xff"}', 400, "UTF-8"),
        (row("\ud800"), 400, "surrogate"),
        (row(float("nan")), 400, "NaN"),
        (b"[" * 100_000, 400, "nested"),
        (b"4", 422, "a JSON object"),
        ([row(), {"instruction": "a"}], 422, "row 2: no response"),
        (PAIR, 422, "/v1/compare"),
        (row(feedback=True), 422, "?feedback=true"),
        (row(**{f"label_{n}": 1 for n in range(300)}), 422, "200 fields"),
        (row(rubric={"criteria": "c", "levels": dict.fromkeys(range(500), "x")}), 422, "101 levels"),
        (row(rubric={"criteria": "c", "levels": {10**400: "x", 10**400 + 1: "y"}}), 422, "rubric"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_body_is_refused_with_its_cause(real, body, status, cause):
    refused = real.ask("/v1/grade", body)
    assert refused.status == status
    assert cause in refused.body["detail"]
    assert "--" not in refused.body["detail"]


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"Content-Type": "text/plain; application/json"},
        {"Content-Type": "application/x-www-form-urlencoded"},
        JSON | {"Content-Encoding": "gzip"},
    ],
)
def test_only_plain_json_is_taken(real, headers):
    assert real.ask("/v1/grade", row(), headers).status == 415


def test_metrics_count_requests_and_judgments(real):
    names = 'requests_total{path="/v1/grade",status="200"}', 'judgments_total{outcome="verdict"}'
    before = list(map(real.metric, names))
    real.ask("/v1/grade", [row("poor", rubric=tiny.RUBRIC)] * 3)
    real.ask("/chosen-by-a-client")
    assert [real.metric(name) - count for name, count in zip(names, before, strict=True)] == [1, 3]
    assert (real.metric("ready"), real.metric("queued_rows")) == (1, 0)
    assert "chosen" not in real.ask("/metrics").body


@pytest.mark.parametrize("path", ["/", "/try.js", "/docs"])
def test_pages_load_nothing_from_elsewhere_and_build_no_markup(real, path):
    page = real.ask(path)
    assert (page.status, "default-src 'none'" in page.headers["Content-Security-Policy"]) == (200, True)
    assert not re.search(r"https?://|innerHTML|insertAdjacentHTML", page.body)
