import numpy as np
import pytest

from regcore import read_table


def make_survey_file(*answers):
    return ("n,q\n" + "".join(f"{row},{answer}\n" for row, answer in enumerate(answers, 11))).encode()


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        (["Agree", "Strongly Disagree", "Neutral", "strongly agree", "Disagree"], [4, 1, 3, 5, 2]),
        (["Very satisfied", "Don't know", "Somewhat dissatisfied", "", "Neutral"], [5, np.nan, 2, np.nan, 3]),
        (["Often", "Never", "Always"], [4, 1, 5]),
    ],
)
def test_ratings_are_scored_on_request(answers, expected):
    table = read_table(make_survey_file(*answers))
    assert table.types["q"] == "text"
    (ratings_note,) = (note for note in table.notes if note.kind == "ratings")
    scored = read_table(make_survey_file(*answers), **ratings_note.choices[0].overrides)
    np.testing.assert_array_equal(scored.frame["q"], expected)
    assert [note.kind for note in scored.notes] == ["scored"]


def test_score_does_not_depend_on_the_other_answers():
    assert read_table(make_survey_file("Agree", "Agree"), types={"q": "number"}).frame["q"].tolist() == [4, 4]


def test_seven_point_scale_is_not_offered_for_scoring():
    assert not read_table(make_survey_file("Somewhat agree", "Agree", "Strongly agree", "Neutral")).notes


def test_serial_dates_in_a_column_named_week_get_a_note():
    assert [note.kind for note in read_table(b"Week,y\n45292,1\n45299,5\n45306,2\n").notes] == ["day_count"]
