import pytest
from hypothesis import given
from hypothesis import strategies as st

from judgesmith import DirectCase, PairCase, Rubric
from judgesmith.records.cells import as_rubric

WORDS = st.text("ab []:\n", min_size=1).map(str.strip).filter(bool)


def filled(criteria, levels):
    return f"[{criteria}]" + "".join(f"\nScore {n}: {text}" for n, text in enumerate(levels, 1))


@given(WORDS, st.lists(WORDS, min_size=5, max_size=5))
def test_prometheus_evals_dict_and_text_are_one_rubric_everywhere(criteria, levels):
    rubric = Rubric(criteria=criteria, levels=dict(enumerate(levels, 1)))
    keyed = {"criteria": criteria} | {f"score{n}_description": text for n, text in rubric.levels.items()}
    assert Rubric(**keyed) == rubric
    for written in (keyed, filled(criteria, levels)):
        assert as_rubric(written) == rubric
        assert DirectCase(instruction="i", response="r", rubric=written).rubric == rubric
        assert PairCase(instruction="i", response_a="a", response_b="b", rubric=written).rubric == rubric


@pytest.mark.parametrize(
    "text",
    ["[Polite?]", filled("c", "abc"), filled("c", "abcdef"), filled("", "abcde"), filled("c", "abcde")[1:]],
)
def test_other_text_stays_a_criterion(text):
    assert as_rubric(text) == Rubric(criteria=text)


def test_a_stored_rubric_is_read_back_unchanged():
    stored = {"criteria": filled("c", "abcde"), "levels": {}}
    assert as_rubric(stored).model_dump() == stored
