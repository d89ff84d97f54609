import json

import pytest

from judgesmith import Judge
from judgesmith.engines import EngineConfig, Query, load_engine
from judgesmith.records import GENERAL_RUBRIC, DirectCase
from judgesmith.records.files import read_rows
from tests import tiny

pytestmark = pytest.mark.vllm
CASES = [row.case for row in tiny.direct_rows([500]) + tiny.pair_rows([500])]


def probabilities(model, **options):
    with Judge.load(model, dtype="float32", min_label_mass=0, **options) as judge:
        return [p for judgment in judge.judge(CASES) for p in judgment.verdict.probabilities.values()]


def test_the_engines_length_follows_the_data_not_the_model(tmp_path):
    model = tiny.save_tiny_base(tmp_path, max_position_embeddings=32768)
    with load_engine(str(model), EngineConfig(backend="vllm", dtype="float32")) as engine:
        for tokens, length in ((10, 4096), (5000, 8192)):
            assert engine.logprobs([Query([5] * tokens, [5])])[0][0] < 0
            assert engine.scheduler.runner.llm.model_config.max_model_len == length


def test_an_adapter_gives_the_same_probabilities_as_on_transformers(tiny_base, tmp_path):
    tiny.train(tiny_base, tmp_path / "lora", tiny.direct_rows(range(20)), method="lora", lora={"r": 24})
    expected = probabilities(tmp_path / "lora", backend="transformers")
    assert expected != pytest.approx(probabilities(tiny_base, backend="transformers"), abs=5e-3)
    assert probabilities(tmp_path / "lora", backend="vllm", vllm={"dtype": "bfloat16"}) == pytest.approx(
        expected, abs=2e-3
    )


@pytest.mark.parametrize("named", [True, False])
def test_a_served_judge_of_ours_gets_its_own_format(tiny_judge, vllm_serve, named):
    served = probabilities(vllm_serve(tiny_judge), format=tiny_judge if named else None)
    assert served == pytest.approx(probabilities(tiny_judge, backend="transformers"), abs=1e-4)


def test_a_real_teacher_behind_a_server_completes_two_rubrics_by_two_instructions(vllm_serve, cli, tmp_path):
    teacher = {
        "model": vllm_serve(tiny.SMOL),
        "rubrics": 2,
        "instructions_per_rubric": 2,
        "max_chars": 120,
        "attempts": 8,
    }
    overrides = ["data.source=teacher", "data.pairs_per_prompt=10", "data.feedback_share=1", "eval.sets=[]"]
    overrides += ["data.general_rubric=0", "data.pair_gap=1", f"data.teacher={json.dumps(teacher)}"]
    status, _, errors = cli("generate", "demo", "--out", tmp_path, *overrides)
    assert status == 0, errors
    direct, pairs = (
        [row for file in tmp_path.glob(f"data/{mode}*.jsonl") for row in read_rows(file)]
        for mode in ("direct", "pairwise")
    )
    assert sorted(row.label for row in direct) == sorted([1, 2, 3, 4, 5] * 4)
    assert len({row.case.rubric.criteria for row in direct}) == 2
    assert len(pairs) == 40
    assert all(row.feedback for row in direct + pairs)


def test_a_real_chat_model_behind_a_server_votes_in_a_users_template(vllm_serve, tmp_path):
    template = tmp_path / "template"
    template.write_text(
        "Question: {instruction}\nAnswer: {response}\nIs the answer correct? Reply yes or no."
    )
    rubric = {"criteria": GENERAL_RUBRIC.criteria, "levels": {0: "", 1: ""}}
    cases = [DirectCase(instruction=f"What is {n} + 2?", response="4", rubric=rubric) for n in range(8)]
    options = {"template": template, "verdict_pattern": r"(?i)\b(yes|no)\b", "votes": 5, "max_tokens": 60}
    with Judge.load(vllm_serve(tiny.SMOL), **options) as judge:
        judgments = judge.judge(cases, feedback=True)
        assert judge.judge(cases, feedback=True) == judgments
    verdicts = [judgment.verdict for judgment in judgments if judgment.verdict]
    assert any(0 < verdict.expected_score < 1 for verdict in verdicts)
    assert all(("no", "yes")[verdict.score] in verdict.feedback.lower() for verdict in verdicts)
