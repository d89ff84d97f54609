from hypothesis import given
from hypothesis import strategies as st

from judgesmith import Judge, Judgment, PairVerdict, ScoreVerdict
from judgesmith.judges.ranking import all_pairs, by_scores, by_wins


def wins(texts, winners):
    """`winners` has a letter for each pair: A, B, t for a tie, or x for a failure."""
    verdicts = {
        letter: PairVerdict(winner=name) for letter, name in zip("ABt", ("A", "B", "tie"), strict=True)
    }
    return by_wins(
        texts, [Judgment(verdict=verdicts[w]) if w != "x" else Judgment(failure="x") for w in winners]
    )


@given(st.lists(st.text("ab", max_size=3), min_size=1, max_size=7), st.booleans())
def test_both_ways_order_by_length_under_the_length_judge(texts, pairwise):
    ranking = Judge.load("length").rank(instruction="i", responses=texts, pairwise=pairwise)
    lengths = sorted(set(map(len, texts)), reverse=True)
    assert ranking.order == tuple(tuple(i for i, t in enumerate(texts) if len(t) == n) for n in lengths)
    assert ranking.best == ranking.order[0][0]


def test_small_gaps_do_not_chain_into_one_tie():
    judgments = [Judgment(verdict=ScoreVerdict(score=3, expected_score=s)) for s in (3.0, 3.008, 3.016)]
    assert by_scores("abc", judgments, 0.01).order == ((2, 1), (0,))


def test_a_cycle_is_a_tie():
    assert wins("abc", "ABA").order == ((0, 1, 2),)


def test_a_failed_pair_leaves_out_whoever_is_to_blame():
    assert wins("abc", "xxB").order == ((2,), (1,))
    assert wins("abcd", "xAAAAB").order == ((3,), (2,))
    assert wins("abc", "xAA").order == ()


@given(st.text("ABtx", min_size=10, max_size=10))
def test_each_response_is_ranked_or_failed_and_no_ranked_pair_failed(winners):
    ranking = wins("abcde", winners)
    ranked = {"abcde"[index] for group in ranking.order for index in group}
    assert sorted([*ranked, *("abcde"[index] for index in ranking.failures)]) == list("abcde")
    assert not any(
        w == "x" and set(pair) <= ranked for pair, w in zip(all_pairs("abcde"), winners, strict=True)
    )
