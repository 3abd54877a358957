import pandas as pd
import pytest

from regcore import DataError, read_table
from regcore.project import PredictionInput, Project, edits
from regcore.project.typed_numbers import format_typed_number, parse_typed_number
from regview.workbench.export.script import export_script
from tests.analyze_driver import make_file


@pytest.mark.parametrize(
    ("text", "mark", "expected"),
    [
        ("95,5", ".", 95.5),
        ("95.5", ",", 95.5),
        ("1,234", ",", 1.234),
        ("1.234", ".", 1.234),
        ("$1,234.5", ".", 1234.5),
        (" −1 200 ", ".", -1200),
        (format_typed_number(1.5e-9, ","), ",", 1.5e-9),
        (format_typed_number(2e20), ".", 2e20),
    ],
)
def test_typed_number_is_read_as_meant(text, mark, expected):
    assert parse_typed_number(text, mark) == expected


@pytest.mark.parametrize("text", ["abc", "1,234", "1e999", "nan", "1,2,3", "-"])
def test_invalid_or_ambiguous_number_is_refused(text):
    with pytest.raises(DataError):
        parse_typed_number(text)


def test_second_file_follows_names_and_date_order_of_the_first():
    rows = "".join(f"{day}/03/2024,{day * 7 % 5},{day + day % 3}\n" for day in range(8, 20))
    project = Project.from_file(make_file(f"sold on,size,y\n{rows}"))
    project.attach_prediction_file(make_file("Sold_On,SIZE\n02/04/2024,3\n03/04/2024,1\n"))
    project.update_spec(edits.update_prediction, input=PredictionInput.FILE)
    result = project.build_prediction()
    assert result.rows["sold on"].tolist() == [pd.Timestamp("2024-04-02"), pd.Timestamp("2024-04-03")]
    assert result.predictions["fitted"].notna().all()
    assert "{'Sold_On': 'sold on', 'SIZE': 'size'}" in export_script(project.build_export_bundle())


@pytest.mark.parametrize("stray", ["unknown", "Don't know", "yse"])
def test_stray_value_leaves_target_binary(stray):
    answers = [stray, *["yes", "no", "no"] * 10]
    content = "x,bought\n" + "".join(f"{index * 7 % 11},{answer}\n" for index, answer in enumerate(answers))
    analysis = Project.from_file(make_file(content)).analysis
    assert (analysis.target, analysis.model.model, analysis.fit.summary["n"]) == ("bought", "logistic", 30)
    (note,) = analysis.table.notes
    assert stray in note.message
    assert read_table(content.encode(), **note.choices[0].overrides).frame["bought"].nunique() == 3


def test_frequent_third_answer_is_a_class():
    content = "x,bought\n" + "1,yes\n2,no\n3,unknown\n" * 10
    assert read_table(content.encode()).frame["bought"].nunique() == 3


def test_typed_time_is_in_the_zone_of_its_column():
    times = pd.date_range("2024-01-01", periods=12, freq="h", tz="Asia/Tokyo")
    project = Project.from_file(make_file(pd.DataFrame({"at": times, "y": times.hour}).to_parquet()))
    shown_hour = project.analysis.table.frame["at"].iloc[5].tz_localize(None)
    project.update_spec(edits.set_typed_value, "at", shown_hour)
    assert project.build_prediction().predictions["fitted"].item() == pytest.approx(5)
