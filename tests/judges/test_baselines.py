from collections import Counter

import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from judgesmith import DirectCase, Judge, PairCase
from judgesmith.engines import Exchange, likelihood
from judgesmith.judges import judge_resumably
from judgesmith.runs import Journal
from tests import tiny

PIECES = ["The", "the", "cat", "it's", "3.5", "a_b", "well-known", "\u2019s", " ", " ", " ", ",", "\n"]
ENGLISH = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)


def score(name, response, reference):
    return Judge.load(name).grade(instruction="i", response=response, reference=reference).verdict.score


@given(ENGLISH, ENGLISH.filter(str.strip))
def test_on_english_they_equal_rouge_score_and_sacrebleu(response, reference):
    expected = RougeScorer(["rougeL"]).score(reference, response)["rougeL"].fmeasure
    assert score("rouge", response, reference) == pytest.approx(expected)
    assert score("bleu", response, reference) == sacrebleu.sentence_bleu(response, [reference]).score


@pytest.mark.parametrize(
    ("response", "reference"),
    [
        ("我喜欢狗", "我喜欢猫"),
        ("Я очень люблю собак", "я очень люблю кошек"),
        ("मुझे किताब पसंद है", "मुझे पानी पसंद है"),
    ],
)
def test_other_scripts_have_tokens(response, reference):
    assert score("rouge", response, reference) == 0.75
    assert 0 < score("bleu", response, reference) < 99


@pytest.mark.parametrize("name", ["rouge", "bleu"])
def test_the_closer_response_wins_and_no_reference_is_a_failure(name):
    judge, pair = Judge.load(name), {"instruction": "i", "response_a": "a dog", "response_b": "the cat sat"}
    assert judge.compare(reference="the cat sat down", **pair).verdict.winner == "B"
    assert "needs a reference" in judge.compare(**pair).failure
    assert not judge.on_scale


def test_random_is_even_repeatable_and_saves_nothing(tmp_path):
    cases = [DirectCase(instruction=str(n), response="r") for n in range(2000)]
    cases += [PairCase(instruction=str(n), response_a="a", response_b="b") for n in range(800)]
    judge = Judge.load("random")
    judgments = judge_resumably(judge, cases, Journal(tmp_path / "journal"))
    counts = Counter(getattr(each.verdict, "winner", None) or each.verdict.score for each in judgments)
    assert counts == pytest.approx(dict.fromkeys([1, 2, 3, 4, 5, "A", "B"], 400), abs=60)
    assert judge.judge(cases[::-1]) == judgments[::-1]
    assert judgments[0].judge == judge.id
    assert not (tmp_path / "journal").exists()


@pytest.fixture(scope="module")
def perplexity(tiny_judge):
    return Judge.load(f"perplexity:{tiny_judge}", backend="transformers", dtype="float32")


def test_perplexity_prefers_what_the_model_learned_to_say(perplexity):
    likely, ask = "Feedback: It has 3 steps and is good.", {"instruction": tiny.RUBRIC}
    (logprobs,) = perplexity.inner.engine.reply_logprobs([Exchange(tiny.RUBRIC, likely)])
    assert perplexity.grade(response=likely, **ask).verdict.score == pytest.approx(
        sum(logprobs) / len(logprobs)
    )
    assert perplexity.compare(response_a="zq xv kj", response_b=likely, **ask).verdict.winner == "B"
    assert perplexity.compare(response_a=likely, response_b=likely, **ask).verdict.winner == "tie"
    assert "empty" in perplexity.compare(response_a=" ", response_b=likely, **ask).failure
    assert not perplexity.on_scale
    assert perplexity.retemplated() is None


def test_long_replies_are_read_a_few_rows_of_logits_at_a_time(perplexity, monkeypatch):
    engine, rows = perplexity.inner.engine, []
    exchanges = [Exchange("Task", "good poor " * n + "fair") for n in (0, 1, 20, 20)]
    whole = engine.reply_logprobs(exchanges)
    head = engine.scheduler.runner.model.get_output_embeddings()
    monkeypatch.setattr(likelihood, "_LOGITS_PER_TOKEN", 1)
    monkeypatch.setattr(engine.scheduler.runner, "pass_tokens", 7 * head.out_features)
    with head.register_forward_hook(lambda head, inputs, logits: rows.append(logits.shape[1])):
        pieces = engine.reply_logprobs(exchanges)
    assert pieces == [pytest.approx(each, abs=1e-4) for each in whole]
    assert max(rows) == 7


def test_a_server_without_prompt_logprobs_gives_no_perplexity(server):
    judgment = Judge.load(f"perplexity:{server.url}").grade(instruction="i", response="r")
    assert "no probabilities" in judgment.failure
