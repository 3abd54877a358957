import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regcore import DataError
from regcore.teaching.exercises import Exercise, grade_answer


def is_accepted(answer, text):
    return grade_answer(Exercise({}, answer, {}), text).is_correct


@pytest.mark.parametrize(
    ("answer", "texts"),
    [
        (1.6, ["1.6", " 1,6 ", "+1.60", "8/5", "8 / 5", "1 3/5", "160%", "160 %", "1.6e0", "3,2/2", "１.６", "1⅗"]),
        (-0.5, ["-0.5", "−0,5", "- .5", "-1/2", "1/-2", "−50%", "-½"]),
        (-1.5, ["-1 1/2", "-1½"]),
        (2 / 3, ["0.67", ".667", "0,6667", "0.666", "67%", "66.7%", "2/3"]),
        (1250, ["1250", "1,250", "1.250", "1 250"]),
        (1.25, ["1,250", "1.3"]),
        (13.863, ["13.86", "13.9"]),
        (0, ["0", "-0", "0.00", "0/3"]),
    ],
)
def test_equivalent_number_formats_are_accepted(answer, texts):
    assert [text for text in texts if not is_accepted(answer, text)] == []


@pytest.mark.parametrize(
    ("answer", "text"),
    [(1.6, "2"), (1.6, "1.61"), (1.6, "-1.6"), (250, "251"), (0.25, "0.3"), (2 / 3, "0.65"), (2.5, "2"), (0.004, "0.00"), (5.5, "1 1/2")],
)  # fmt: skip
def test_near_misses_and_coarse_rounding_are_incorrect(answer, text):
    assert not is_accepted(answer, text)


@pytest.mark.parametrize("text", ["", "two", "1/0", "nan", "inf", "1e999", "1+1", "3²", "1 2", "1/2/3", "%", "9" * 41])
def test_text_that_is_not_one_number_raises_data_error(text):
    with pytest.raises(DataError, match="Type one number"):
        is_accepted(32, text)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text("0123456789.,/% -+eE'½−x", max_size=12))
def test_arbitrary_text_is_graded_or_raises_data_error(text):
    with contextlib.suppress(DataError):
        assert not is_accepted(123456.789e30, text)
