import pytest

from regcore.project import DataFile, FileSource, Project


@pytest.fixture
def project():
    rows = "".join(f"{x},{'ab'[x % 2]},{2 * x + x * x % 7}\n" for x in range(1, 31))
    return Project.from_file(DataFile(FileSource("a.csv"), f"x,kind,y\n{rows}".encode()))
