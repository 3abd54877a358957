"""plotly.js, from the installed `plotly` package."""

import re
from pathlib import Path

lazy import plotly

TRACE_TYPES = frozenset({"scatter", "bar"})
BUNDLE_FILENAME = "plotly.min.js"

# The bundle ends by registering its optional modules, of which bar is the first.
_OPTIONAL_MODULES_PATTERN = re.compile(r"(\.register\(\[[\w$]+\(\))(?:,[\w$]+\(\)){30,}")
# With this hint Chromium compiles the script during its download, off the main thread.
_EAGER_COMPILATION_HINT = "//# allFunctionsCalledOnLoad\n"


def get_bundle_directory() -> Path:
    """Return the directory that contains `BUNDLE_FILENAME`."""
    return Path(plotly.__file__).parent / "package_data"


def read_plotly_bundle() -> str:
    """Return plotly.js, edited to register only `TRACE_TYPES`. Its map and 3D modules dominate its startup time."""
    source = (get_bundle_directory() / BUNDLE_FILENAME).read_text(encoding="utf-8")
    return _EAGER_COMPILATION_HINT + _OPTIONAL_MODULES_PATTERN.sub(r"\1", source)
