import csv
import json
import re
from base64 import b64decode

import pytest

from judgesmith.compare import compare, read_criteria
from judgesmith.errors import InputError
from judgesmith.records.files import read_judgments, read_rows
from tests import tiny
from tests.compare.planted import candidate, field, judge, lines, write


@pytest.fixture
def files(tmp_path):
    def rows(word):
        return [{"instruction": f"Task {n}", "response": word, "rubric": tiny.RUBRIC} for n in range(12)]

    return [write(tmp_path / f"{word}.jsonl", *rows(word)) for word in ("awful", "superb")]


def sheet(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_trained_judge_picks_the_better_file(cli, files, tiny_judge, tmp_path):
    out, how = tmp_path / "out", ["--backend", "transformers", "--criterion", f"nice={tiny.RUBRIC}"]
    status, printed, _ = cli("compare", *files, "--judge", tiny_judge, "--out", out, "--json", *how)
    report = json.loads(printed)
    assert (status, report["best"], report["format_version"]) == (0, "superb", 1)
    assert report == json.loads((out / "report.json").read_text())
    assert report["matchups"][0]["scores"]["nice"]["value"] > 3
    judgments = read_judgments(out / "judgments.jsonl")
    for row in read_rows(out / "pairs.jsonl"):
        verdict = judgments.pop(row.id).verdict
        assert (row.extra["system_a"], row.extra["system_b"]) == (row.case.response_a, row.case.response_b)
        a_wins = row.case.response_a == "superb"
        assert (verdict.winner == "A") == (verdict.criteria["nice"].a > verdict.criteria["nice"].b) == a_wins
    assert not judgments


@pytest.mark.parametrize("name", ["pairs.jsonl", "pairs.csv"])
def test_labels_added_to_the_pairs_can_be_evaluated_and_are_never_overwritten(cli, files, tmp_path, name):
    out = tmp_path / "out"
    command = ["compare", *files, "--judge", "length", "--out", out]
    assert cli(*command)[0] == 0
    status, printed, _ = cli(*command)
    assert status == 0
    assert printed.startswith("superb is better than awful")
    assert "correctness" not in printed
    pairs = lines(out / name) if name == "pairs.jsonl" else sheet(out / name)
    for number, pair in enumerate(pairs):
        pair["label"] = "A" if (pair["system_a"] == "superb") == (number >= 3) else "B"
    if name == "pairs.jsonl":
        write(out / name, *pairs)
    else:
        with (out / name).open("w", newline="") as file:
            csv.writer(file, delimiter=";").writerows([pairs[0], *(pair.values() for pair in pairs)])
    printed = cli("eval", out / name, "--judgments", out / "judgments.jsonl", "--json")[1]
    assert json.loads(printed)["metrics"]["accuracy"]["value"] == 0.75
    before = (out / name).read_bytes()
    status, _, errors = cli(*command)
    assert (status, (out / name).read_bytes()) == (2, before)
    assert "filled in 'label'" in errors


def test_labels_under_any_heading_survive_even_if_added_while_judging(tmp_path):
    given, labelling = field([0, 1], 3), judge()
    compare(given, judge(), tmp_path, feedback=True)
    labelled = [pair | {"Ana": "A"} for pair in lines(tmp_path / "pairs.jsonl")]
    decide = labelling.inner.decide
    labelling.inner.decide = lambda *asked: write(tmp_path / "pairs.jsonl", *labelled) and decide(*asked)
    with pytest.raises(InputError, match="filled in 'Ana'"):
        compare(given, labelling, tmp_path)
    assert lines(tmp_path / "pairs.jsonl") == labelled


def test_bad_arguments_exit_2_and_touch_nothing(cli, files, tmp_path):
    inside = write(tmp_path / "out/judgments.jsonl", *lines(files[0]))
    for arguments, message in [
        ([files[0]], "at least two"),
        ([files[0], files[0]], "given twice"),
        ([*files, "--name", "a"], "one name for each"),
        ([*files, "--name", "a", "--name", "a"], "a name of its own"),
        ([*files, "--opponents", "3"], "even"),
        ([*files, "--criterion", "speed"], "name=question"),
        ([*files, "--out", files[0]], "is a file"),
        ([inside, files[1]], "is an input"),
        ([*files, "--rubrics", inside], "is an input"),
    ]:
        status, _, errors = cli("compare", "--judge", "length", "--out", inside.parent, *arguments)
        assert (status, message in errors) == (2, True), errors
    assert (list(inside.parent.iterdir()), lines(inside)) == ([inside], lines(files[0]))


@pytest.mark.parametrize("size", [2, 3])
def test_html_and_formulas_stay_text(tmp_path, size):
    tag = '"><script>alert(1)</script>{{ 7*7 }}'
    prompts = [f"=HYPERLINK({n}){tag}" for n in range(12)]
    given = [candidate(f"={tag}{n}", [f"+{n + 1} {tag}"] * 12, prompts) for n in range(size)]
    compare(given, judge(), tmp_path, criteria=read_criteria([f"@{tag}={tag}"]), feedback=True)
    page = (tmp_path / "report.html").read_text()
    images = [b64decode(image).decode() for image in re.findall(r"base64,([^\"]+)", page)]
    assert images
    assert not any("<script" in text for text in (page, *images))
    assert "=Compared +" in page
    assert "&lt;script&gt;alert(1)&lt;/script&gt;{{ 7*7 }}" in page
    rows = sheet(tmp_path / "pairs.csv")
    assert not [cell for row in rows for cell in (*row, *row.values()) if cell.startswith(tuple("=+-@"))]
    assert all(row[column].startswith("'") for row in rows for column in ("system_a", "judged_feedback"))
    assert {pair["instruction"] for pair in lines(tmp_path / "pairs.jsonl")} == set(prompts)
