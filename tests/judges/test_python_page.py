"""The code of docs/python.md, run as it is written, with tiny models under the names that it uses."""

import re
from pathlib import Path

import pytest

from tests import tiny

BLOCKS = re.findall(r"```python\n(.*?)```", (tiny.ROOT / "docs/python.md").read_text(), re.DOTALL)


@pytest.fixture(autouse=True)
def models(tiny_judge, tiny_base, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, folder in {"runs/demo/merged": tiny_judge, tiny.SMOL: tiny_base}.items():
        Path(name).parent.mkdir(parents=True)
        Path(name).symlink_to(folder)


def block(word):
    (code,) = (code for code in BLOCKS if word in code)
    return code


def test_the_calls_and_the_training_step_run(capsys):
    names = {}
    for code in BLOCKS:
        if code not in (block("import pytest"), block("inspect_ai")):
            exec(code, names)
    assert "Verdict(winner=" in capsys.readouterr().out
    assert 1 <= names["trainer"].state.log_history[-1]["rewards/judge/mean"] <= 5


def test_the_pytest_example_passes_and_can_fail():
    names = {}
    exec(block("import pytest"), names)
    for judge in names["judge"].__wrapped__():
        names["test_the_reply_is_nice"](judge)
        names["reply"] = lambda question: "awful"
        with pytest.raises(AssertionError):
            names["test_the_reply_is_nice"](judge)


def test_the_inspect_scorer_leaves_a_failure_unscored(monkeypatch, tmp_path):
    inspect_ai = pytest.importorskip("inspect_ai")
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    Path("primes.py").write_text(block("inspect_ai"))
    outputs = [ModelOutput.from_content("mockllm", text) for text in ("superb", "zq " * 3000)]
    for output in outputs:
        output.usage = ModelUsage()  # or the mock would download a tokenizer to count with
    model = get_model("mockllm/model", custom_outputs=outputs)
    (log,) = inspect_ai.eval("primes.py", model=model, display="none")
    (score,) = log.results.scores
    assert (score.scored_samples, score.unscored_samples) == (1, 1)
    (judged,) = filter(None, (sample.scores["judged"].metadata for sample in log.samples))
    assert score.metrics["mean"].value == pytest.approx(judged["expected_score"])


def test_type_checkers_know_each_result():
    from mypy import api

    Path("use.py").write_text("""
from typing import assert_type
from judgesmith import Judge, PairVerdict, PassFail, Ranking, ScoreVerdict

async def use(judge: Judge) -> None:
    assert_type(judge.grade(instruction="", response="").verdict, ScoreVerdict | None)
    assert_type(judge.grade([{"response": ""}], instruction="")[0].verdict, ScoreVerdict | None)
    compared = await judge.acompare(instruction="", response_a="", response_b="")
    assert_type(compared.verdict, PairVerdict | None)
    assert_type(judge.scorecard(instruction="", response="", rubrics={})["a"].verdict, ScoreVerdict | None)
    assert_type(judge.verify(instruction="", response="", rubric=""), PassFail)
    assert_type(await judge.arank([]), list[Ranking])
    judge.grade(instruction="", respons="")  # type: ignore[call-overload]
""")
    Path("mypy.ini").write_text(
        "[mypy]\nwarn_unused_ignores = true\nfollow_imports = skip\n"
        "[mypy-judgesmith,judgesmith.judges,judgesmith.judges.base,judgesmith.judges.calls,"
        "judgesmith.judges.questions,judgesmith.judges.ranking,judgesmith.records.*,pydantic.*]\n"
        "follow_imports = silent\n"
    )
    report, _, status = api.run(["use.py"])
    assert status == 0, report
