from regcore.project import DataFile, FileSource


def test_rows_are_indexed_by_line_number():
    file = DataFile(FileSource("a.csv"), b"Title\n\nx,y\n1,2\n\n3,5\n")
    assert file.table.frame.index.tolist() == [4, 6]


def test_second_file_inherits_overrides_and_text_types():
    source = FileSource("a.csv").with_overrides({"missing": {"x": ["-999"], "y": ["-1"]}, "day_first": True})
    first = DataFile(source, b"zip,x,day,y\n007,1,01/02/2024,2\n123,-999,03/02/2024,3\n")
    second = DataFile(FileSource("b.csv"), b"zip,x,day\n123,-999,04/03/2024\n123,5,05/03/2024\n")
    row = second.inherit_overrides(first.table).table.frame.iloc[0]
    assert row["zip"] == "123"
    assert row.isna()["x"]
    assert row["day"].month == 3


def test_key_distinguishes_uploads_and_readings():
    first = DataFile(FileSource("a.csv"), b"x,y\n1,2\n")
    second = DataFile(FileSource("a.csv"), first.content)
    assert len({first.key, second.key, first.with_overrides({"header_row": 0}).key}) == 3
    assert first.with_overrides({}) is first
