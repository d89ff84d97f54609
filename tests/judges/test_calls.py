import asyncio
import inspect
import re
from threading import Event

import pytest

from judgesmith import DirectCase, InputError, Judge, JudgmentFailed, Rubric
from judgesmith.records.text import ROW_LIMIT
from tests import tiny
from tests.engines.loopback import asked, chat

ASK = {"instruction": "Task 3", "rubric": tiny.RUBRIC}
LONG = "zq " * 3000
PROMETHEUS = {"criteria": "Nice?"} | {f"score{n}_description": w for n, w in enumerate(tiny.WORDS, 1)}
CALLS = {
    "grade": {"response": "a", "rubric": PROMETHEUS},
    "compare": {"response_a": "a", "response_b": "b", "rubric": PROMETHEUS},
    "verify": {"response": "a", "rubric": PROMETHEUS, "at_least": 3},
    "rank": {"responses": ["a", "b", "c"], "rubric": PROMETHEUS},
    "scorecard": {"response": "a", "rubrics": {"x": PROMETHEUS, "y": "Short?"}},
}


@pytest.fixture(scope="module")
def judge(tiny_judge):
    with Judge.load(tiny_judge, backend="transformers", dtype="float32") as loaded:
        yield loaded


@pytest.mark.parametrize("name", CALLS)
def test_each_call_is_the_same_single_or_batched_and_blocking_or_awaited(name):
    judge, shared = Judge.load("random"), CALLS[name]
    call, awaited = getattr(judge, name), getattr(judge, f"a{name}")
    rows = [{"instruction": f"Task {n}"} for n in range(8)]
    singles = [call(**row, **shared) for row in rows]
    assert len(set(map(repr, singles))) > 1
    assert call(iter(rows), **shared) == asyncio.run(awaited(rows, **shared)) == singles
    assert [asyncio.run(awaited(**row, **shared)) for row in rows] == singles
    assert call([]) == asyncio.run(awaited([])) == []
    assert "instruction" in inspect.signature(call).parameters and inspect.iscoroutinefunction(awaited)


def test_rows_override_shared_keywords_and_may_be_a_files(server):
    turns = [{"role": "user", "content": [{"type": "text", "text": "Hi"}], "name": "Al"}]
    rows = [
        {
            "id": 1,
            "label": 5,
            "messages": turns,
            "response": "a",
            "rubric": "Own?",
            "reference_answer": "Gold",
        },
        {"instruction": "Bye", "response": "", "rubric": None, "reference": float("nan")},
    ]
    Judge.load(server.url).grade(rows, rubric="Shared?")
    second, first = sorted(map(asked, server.bodies), key=lambda prompt: "Hi" in prompt)
    assert "Own?" in first and "Gold" in first and "Shared?" not in first
    assert "Shared?" in second and "Reference" not in second


@pytest.mark.parametrize(
    ("name", "given", "cause"),
    [
        ("grade", {"instruction": " "}, "instruction is empty"),
        ("grade", {"instruction": []}, "instruction is empty"),
        ("grade", {"instruction": ["Hi"]}, "list of turns"),
        ("grade", {"instruction": [{"role": "user", "content": [{"type": "image"}]}]}, "must be text"),
        ("grade", {"instruction": [{"role": "\ud800", "content": "a"}]}, "instruction: .*surrogate"),
        ("grade", {"response": "\ud800"}, "response: .*surrogate"),
        ("grade", {"response": None}, "response has no value"),
        ("grade", {"response": ["a", "b"]}, "response: expected text"),
        ("grade", {"response": "a" * ROW_LIMIT}, "limit of 4,000,000"),
        ("grade", {"rubric": PROMETHEUS | {"score1_description": "\ud800"}}, "rubric: .*surrogate"),
        ("grade", {"rubric": {"criterion": "a"}}, "criterion: unknown key"),
        ("grade", {"rubric": {1: "a"}}, "rubric: "),
        ("compare", {"response_b": float("nan")}, "response_b has no value"),
        ("rank", {"responses": "abc"}, "expected a list"),
        ("rank", {"responses": []}, "none to rank"),
        ("rank", {"responses": ["a", None]}, r"responses\[1\] has no value"),
        ("rank", {"responses": list(map(str, range(65))), "pairwise": True}, "at most 64"),
        ("scorecard", {"rubrics": "Short?"}, "names and their rubrics"),
        ("scorecard", {"rubrics": PROMETHEUS}, "names and their rubrics"),
        ("verify", {"at_least": 1}, "from 2 to 5"),
    ],
)
def test_bad_arguments_are_named(name, given, cause):
    with pytest.raises(InputError, match=cause):
        getattr(Judge.load("random"), name)(**{"instruction": "i"} | CALLS[name] | given)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a", "expected a dict"),
        ({}, "response has no value"),
        ({"response": "a", "refrence": "b"}, "unknown key 'refrence'"),
        ({"response": "a", "instruction": "i", "messages": []}, "give either"),
    ],
)
def test_a_bad_row_is_named_before_any_is_judged(server, row, cause):
    with pytest.raises(InputError, match=re.escape(f"rows[1]: {cause}")):
        Judge.load(server.url).grade([{"response": "a"}, row], instruction="i")
    assert not server.bodies


@pytest.mark.parametrize("rows", ["abc", {"instruction": "i", "response": "a"}])
def test_one_text_or_row_is_not_a_batch(rows):
    with pytest.raises(InputError, match="expected a list"):
        Judge.load("length").grade(rows)


def test_verify_reads_two_levels_and_a_failure_is_neither(server):
    judge = Judge.load(server.url)
    server.answer = lambda body: chat(f"Because. [RESULT] {asked(body).split()[-1]}")
    own = Rubric(criteria="Safe?", levels={0: "No.", 1: "Yes."})
    good, bad, lost = judge.verify(
        [{"response": text} for text in ("pass", "fail", "eh")], feedback=True, instruction="i", rubric=own
    )
    assert good and not bad and (good.probability, good.feedback) == (None, "Because.")
    assert lost.passed is None
    with pytest.raises(JudgmentFailed, match="eh"):
        bool(lost)
    assert [judge.verify(response=level, **ASK).passed for level in "34"] == [False, True]
    assert judge.verify(response="3", at_least=3, **ASK)
    with pytest.raises(InputError, match="cannot pass or fail"):
        Judge.load("length").verify(response="a", **ASK)


def test_verify_adds_up_the_levels_that_pass(judge):
    results = judge.verify([{"response": word} for word in tiny.WORDS], **ASK)
    assert [result.passed for result in results] == [False, False, False, True, True]
    shares = results[3].judgment.verdict.probabilities
    assert results[3].probability == pytest.approx(shares["4"] + shares["5"])


def test_a_trained_judge_ranks_and_leaves_out_what_it_cannot_read(judge):
    ranking = judge.rank(responses=["fair", "superb", LONG, "awful", "superb"], **ASK)
    assert ranking.order == ((1, 4), (0,), (3,))
    assert (list(ranking.failures), ranking.scores[2], ranking.best) == ([2], None, None)
    paired = judge.rank(responses=["awful", LONG, "superb"], pairwise=True, **ASK)
    assert (paired.order, paired.scores) == (((2,), (0,)), (0, None, 1))
    assert paired.judgments[0, 2].verdict.orders == ("B", "B")


def test_results_print_briefly_and_equal_the_judges_own(judge):
    judgment = judge.grade(response="good", **ASK)
    assert re.search(r"ScoreVerdict\(score=4, expected_score=\d\.\d{1,3}, prob", repr(judgment))
    assert "None" not in repr(judgment)
    length = Judge.load("length")
    assert [length.grade(response="a", **ASK)] == length.judge([DirectCase(response="a", **ASK)])


def test_blocking_calls_work_inside_a_running_loop(judge, server):
    async def cell(judge):
        return judge.grade(response="good", feedback=True, **ASK).verdict.score

    assert asyncio.run(cell(judge)) == asyncio.run(cell(Judge.load(server.url))) == 4


@pytest.mark.parametrize("feedback", [False, True])
def test_a_judge_survives_an_interrupt_inside_its_model(judge, feedback):
    from torch.nn.modules.module import register_module_forward_hook

    def interrupt(module, *_):
        if type(module).__name__.upper().endswith("MLP"):
            raise KeyboardInterrupt

    ask = {"instruction": f"Task 7{feedback:d}", "rubric": tiny.RUBRIC, "feedback": feedback}
    with register_module_forward_hook(interrupt), pytest.raises(KeyboardInterrupt):
        judge.grade(response="poor", **ask)
    assert [judge.grade(response=word, **ask).verdict.score for word in ("poor", "good")] == [2, 4]


@pytest.fixture
def held():
    """A judge that notes its batches, and waits for leave to answer them."""
    judge = Judge.load("length")
    judge.batches, judge.leave, stream = [], Event(), judge.stream

    def waiting(cases, feedback):
        judge.batches.append(len(cases))
        judge.leave.wait(10)
        return stream(cases, feedback)

    judge.stream = waiting
    return judge


def test_gathered_calls_share_batches(held):
    async def gathered():
        asyncio.get_running_loop().call_soon(asyncio.get_running_loop().call_soon, held.leave.set)
        return await asyncio.gather(*(held.agrade(response="a" * n, **ASK) for n in range(50)))

    assert [judgment.verdict.score for judgment in asyncio.run(gathered())] == list(range(50))
    assert len(held.batches) < 10


def test_cancelling_drops_the_work_that_is_left(held):
    async def cancelled():
        task = asyncio.create_task(held.agrade([{"response": str(n)} for n in range(2000)], **ASK))
        await asyncio.sleep(0)
        task.cancel()
        await asyncio.wait([task])
        held.leave.set()
        return await held.agrade(response="abc", **ASK)

    assert asyncio.run(cancelled()).verdict.score == 3
    while held._batcher.busy:
        Event().wait(0.01)
    assert sum(held.batches) < 1000
