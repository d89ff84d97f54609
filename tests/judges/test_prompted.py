"""Prompted judges and their wrappers, against a server that says what each test needs."""

import pytest

from judgesmith import DirectCase, Judge, PairCase
from judgesmith.cli.options import JudgeOptions
from judgesmith.errors import InputError, Unavailable
from judgesmith.judges import JudgeConfig, judge_resumably
from judgesmith.runs import Journal
from tests.engines.loopback import asked, chat

DIRECT = DirectCase(instruction="i", response="r")
PAIR = PairCase(instruction="i", response_a="first", response_b="second")


def voted(server, case, given, swapped="", **options):
    """`given` and `swapped` are each order's votes."""
    votes = [iter(given.split()), iter(swapped.split())]

    def answer(body):
        label = next(votes[asked(body).endswith("first")])
        return chat(f"I say {label}. [RESULT] {label}")

    server.answer = answer
    with Judge.load(server.url, votes=len(given.split()), **options) as judge:
        return judge.judge([case], feedback=True)[0]


def test_ties_are_offered_unless_turned_off(server):
    assert voted(server, PAIR, "tie", "Tie").verdict.orders == ("tie", "tie")
    assert "not one of A, B" in voted(server, PAIR, "tie", "tie", ties=False).failure


def test_without_swap_a_pair_is_asked_once_and_greedily(server):
    verdict = voted(server, PAIR, "B", swap=False).verdict
    assert (verdict.winner, verdict.orders) == ("B", None)
    assert [body["temperature"] for body in server.bodies] == [0]


def test_votes_give_a_majority_shares_and_a_mean_without_the_failed(server):
    verdict = voted(server, DIRECT, "1 4 ? 4 5").verdict
    assert (verdict.score, verdict.expected_score, verdict.feedback) == (4, 3.5, "I say 4.")
    assert verdict.probabilities == {"1": 0.25, "2": 0, "3": 0, "4": 0.5, "5": 0.25}
    voted(server, DIRECT, "1 1 1 1 1")
    seeds = [body["seed"] for body in server.bodies]
    assert len(set(seeds)) == 5
    assert seeds[:5] == seeds[5:]
    assert {body["temperature"] for body in server.bodies} == {0.7}


def test_split_and_failed_votes(server):
    assert voted(server, DIRECT, "1 5 4").verdict.score == 4
    assert voted(server, DIRECT, "? 2").verdict.score == 2
    assert "most votes failed" in voted(server, DIRECT, "? 2 ?").failure
    verdict = voted(server, PAIR, "A B", swap=False).verdict
    assert (verdict.winner, verdict.feedback) == ("tie", None)


@pytest.mark.parametrize(
    ("given", "swapped", "winner", "shares"),
    [
        ("A A B", "B B tie", "A", (4, 1, 1)),
        ("A A A", "A A A", "tie", (3, 3, 0)),
        ("A A A", "A A B", "tie", (4, 2, 0)),
        ("tie tie A", "tie tie B", "tie", (2, 0, 4)),
        ("A A A", "tie tie tie", "tie", (3, 0, 3)),
        ("B B B", "tie tie A", "B", (0, 4, 2)),
    ],
)
def test_vote_shares_are_averaged_over_the_orders_but_a_flip_is_a_tie(server, given, swapped, winner, shares):
    verdict = voted(server, PAIR, given, swapped).verdict
    assert verdict.winner == winner
    assert [6 * verdict.probabilities[side] for side in ("A", "B", "tie")] == pytest.approx(shares)


def test_no_paid_answer_is_lost_when_the_server_dies_within_a_chunk(server, tmp_path):
    cases = [PAIR.model_copy(update={"instruction": str(n)}) for n in range(4)]
    judge = Judge.load(server.url, votes=2, retries=0, concurrency=1)
    server.answer = lambda body: (503, {}) if len(server.bodies) == 12 else chat("[RESULT] A")
    with pytest.raises(Unavailable):
        judge_resumably(judge, cases, Journal(tmp_path / "journal"))
    judgments = judge_resumably(judge, cases, Journal(tmp_path / "journal"))
    assert len(server.bodies) == 4 * 2 * 2 + 1
    assert judgments == judge.judge(cases)


def test_a_template_is_checked_against_every_case_before_any_call(server, tmp_path):
    template, prints = tmp_path / "template", set()
    server.answer = chat("[[2]]")
    for words in ("Rate", "Mark"):
        template.write_text(words + " {instruction} {response}")
        judge = Judge.load(server.url, template=template, verdict_pattern=r"\[\[(\d)\]\]", votes=2)
        prints.add(judge.id.fingerprint)
    assert len(prints) == 2
    cases = [DirectCase(instruction=f"{n:03}", response="r", reference="f" * (n == 299)) for n in range(300)]
    with pytest.raises(InputError, match=r"'299'.*no \{reference\}"):
        judge_resumably(judge, cases, None)
    assert not server.bodies
    assert judge.judge([DIRECT])[0].verdict.score == 2
    assert asked(server.bodies[0]) == "Mark i r"


@pytest.mark.parametrize("options", [{}, {"votes": 2}, {"mode": "direct"}, {"swap": False}])
def test_wrappers_pass_on_the_model_and_another_template(server, options):
    judge = Judge.load(server.url, **options)
    other = judge.retemplated()
    assert (other.model_name, other.on_scale, other.always_explains) == ("only", True, True)
    assert other.id.fingerprint != judge.id.fingerprint
    assert other.judge([DIRECT])[0].verdict.score == 4
    assert "###" not in asked(server.bodies[0])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"votes": 3, "temperature": 0}, "all votes would be the same"),
        ({"template": "t", "verdict_pattern": "("}, "not a regular expression"),
        ({"verdict_pattern": "x"}, "needs a template"),
        ({"template": "t", "format": "f"}, "not both"),
    ],
)
def test_options_that_cannot_work_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        JudgeOptions(**options).config()


def test_flags_have_the_configs_defaults():
    assert JudgeOptions().config() == JudgeConfig()
    given = JudgeOptions(vllm=["tensor_parallel_size=2", "hf_overrides.a=b"]).config()
    assert given.vllm == {"tensor_parallel_size": 2, "hf_overrides": {"a": "b"}}
