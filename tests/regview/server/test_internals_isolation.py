"""The private APIs of Streamlit and of plotly.js are each confined to one file."""

import ast
import re

from benchmarks.harness import PROJECT_ROOT

PUBLIC_STREAMLIT_MODULES = {
    "streamlit",
    "streamlit.components.v1",
    "streamlit.components.v2",
    "streamlit.errors",
    "streamlit.typing",
}
# A property with a leading underscore, Plotly's calculated data, or a class of the SVG that it draws.
PLOTLY_INTERNALS_PATTERN = re.compile(r"\._\w|calcdata|\.uid\b|js-line|js-fill|nsewdrag|scatterlayer|barlayer")


def list_streamlit_imports(source):
    """Return the Streamlit modules that `source` imports. `from streamlit import x` counts as `streamlit.x`."""
    modules = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module == "streamlit":
            modules += [f"streamlit.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            modules.append(node.module)
    return {module for module in modules if module.split(".")[0] == "streamlit"}


def find_streamlit_importers(paths, allowed_modules):
    """Return the names of the files in `paths` that import a Streamlit module outside `allowed_modules`."""
    sources = {path: path.read_text(encoding="utf-8") for path in paths}
    return [
        path.name
        for path, source in sources.items()
        if "streamlit" in source and list_streamlit_imports(source) - allowed_modules
    ]


def test_only_streamlit_internals_imports_private_streamlit_modules():
    paths = [path for pattern in ["*.py", "pages/**/*.py", "regview/**/*.py"] for path in PROJECT_ROOT.glob(pattern)]
    assert find_streamlit_importers(paths, PUBLIC_STREAMLIT_MODULES) == ["streamlit_internals.py"]


def test_only_component_imports_streamlit_in_live_package():
    assert find_streamlit_importers(PROJECT_ROOT.glob("regview/live/*.py"), set()) == ["component.py"]


def test_only_plotly_internals_uses_private_plotly_properties():
    paths = PROJECT_ROOT.glob("regview/**/*.js")
    matches = [path.name for path in paths if PLOTLY_INTERNALS_PATTERN.search(path.read_text(encoding="utf-8"))]
    assert matches == ["plotly_internals.js"]
