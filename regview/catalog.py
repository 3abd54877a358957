"""The registry of pages, in course order. A lesson is registered by the `lesson.toml` in its directory.

The server imports this module before its port opens, so it must not import NumPy, pandas or Streamlit.
"""

import importlib.util
import threading
from functools import cache
from pathlib import Path
from types import ModuleType

import msgspec

from regview.activities import Scene, Schema, read_toml

PACKAGE_DIRECTORY = Path(__file__).parent
LESSONS_DIRECTORY = PACKAGE_DIRECTORY / "lessons"
_WHEEL_SITE_DIRECTORY = PACKAGE_DIRECTORY / "site"  # A wheel holds app.py and pages/ inside the package.
SITE_DIRECTORY = _WHEEL_SITE_DIRECTORY if _WHEEL_SITE_DIRECTORY.is_dir() else PACKAGE_DIRECTORY.parent

# Two threads that enter one package through different modules can each find it partially initialized.
IMPORT_LOCK = threading.RLock()


class LessonSpec(Schema, frozen=True, kw_only=True):
    """The content of a `lesson.toml`. `order` sorts the course, and `views` maps each URL value to its tab label."""

    title: str
    question: str
    group: str
    order: int
    views: frozendict[str, str] = frozendict()
    scenes: tuple[Scene, ...] = msgspec.field(default=(), name="scene")


class PageInfo(LessonSpec, frozen=True, kw_only=True):
    """A registered page. `path` is its URL and the stem of its file in pages/. `directory` holds its thumbnail."""

    path: str
    directory: Path


def read_lesson(directory: Path) -> PageInfo:
    """Read and validate the `lesson.toml` in `directory`, whose name is the lesson's path."""
    spec = read_toml(directory / "lesson.toml", LessonSpec, file_name=f"{directory.name}/lesson.toml")
    return PageInfo(path=directory.name, directory=directory, **msgspec.structs.asdict(spec))


@cache
def load_page_module(path: str) -> ModuleType:
    """Execute pages/`path`.py once. It is loaded by file, because an installed wheel has no `pages` package."""
    spec = importlib.util.spec_from_file_location(f"pages.{path}", SITE_DIRECTORY / "pages" / f"{path}.py")
    assert spec
    assert spec.loader
    module = importlib.util.module_from_spec(spec)
    with IMPORT_LOCK:
        spec.loader.exec_module(module)
    return module


_LESSONS = sorted(
    (read_lesson(file.parent) for file in LESSONS_DIRECTORY.glob("*/lesson.toml")), key=lambda lesson: lesson.order
)
_TOOLS = [
    PageInfo(
        path="analyze",
        title="Analyze your data",
        question="What does your own spreadsheet say?",
        group="Apply",
        order=0,
        directory=PACKAGE_DIRECTORY / "workbench",
    ),
    PageInfo(
        path="practice",
        title="Practice",
        question="Can you work it out before you are told?",
        group="Apply",
        order=1,
        directory=PACKAGE_DIRECTORY / "practice",
    ),
]

LESSON_PATHS = [lesson.path for lesson in _LESSONS]
PAGES = {page.path: page for page in [*_LESSONS, *_TOOLS]}
