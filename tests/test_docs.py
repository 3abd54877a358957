"""The documentation's examples run, and its links resolve."""

import os
import re
import shutil
import subprocess
import sys
from urllib.parse import parse_qsl

import pytest

from tests.page_driver import PROJECT_ROOT, PageDriver

DOCS = [PROJECT_ROOT / "README.md", *sorted((PROJECT_ROOT / "docs").rglob("*.md"))]
EXAMPLES = [doc for doc in DOCS if "```python" in doc.read_text(encoding="utf-8")]
SCENE_LINKS = sorted(
    {
        link
        for doc in DOCS
        for link in re.findall(r"\(http://localhost:8501/(\w+)\??(\S*?)\)", doc.read_text(encoding="utf-8"))
    }
)


@pytest.mark.parametrize("doc", EXAMPLES, ids=lambda doc: doc.name)
def test_examples_run(doc, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "homework.csv").write_text("mpg,horsepower\n18,130\n24,95\n31,65\n")
    namespace = {"__name__": "example"}
    for code in re.findall(r"```python\n(.*?)```", doc.read_text(encoding="utf-8"), re.DOTALL):
        exec(code, namespace)
    assert len(namespace) > 2


@pytest.mark.parametrize("doc", DOCS, ids=lambda doc: doc.name)
def test_linked_files_exist(doc):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", doc.read_text(encoding="utf-8"))
    assert not [target for target in targets if not (doc.parent / target).exists()]


@pytest.mark.exhaustive
@pytest.mark.parametrize(("path", "query"), SCENE_LINKS)
def test_scene_links_open(path, query):
    assert not [message for message in PageDriver(path, **dict(parse_qsl(query))).messages if "warning" in message]


@pytest.mark.exhaustive
def test_lesson_recipe_registers_working_lesson(tmp_path):
    """Copy the project, add the files that docs/architecture.md shows, and run the lesson contract on them."""
    for name in ("regview", "pages", "tests"):
        shutil.copytree(PROJECT_ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "streamlit_app.py"):
        shutil.copy(PROJECT_ROOT / name, tmp_path)
    recipe = (PROJECT_ROOT / "docs" / "architecture.md").read_text(encoding="utf-8").partition("## Adding a lesson")[2]
    files = re.findall(r"`([\w/]*level[\w/]*\.[\w.]+)`.*?```\w+\n(.*?)```", recipe, re.DOTALL)
    assert len(files) == 4
    for name, text in files:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    command = [
        sys.executable,
        "-m",
        "pytest",
        "tests/pages/test_lesson_contract.py",
        "-m",
        "",
        "-k",
        "level-level or level-mean",
    ]
    environment = os.environ | {"PYTHONPATH": str(PROJECT_ROOT)}  # For regcore. pytest puts the copy before it.
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
    assert "6 passed" in result.stdout
