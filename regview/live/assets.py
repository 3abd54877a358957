"""The locations of the live component's files and of plotly.js.

Streamlit serves a declared component's directory at component/<declaring module>.<name>/, so these URLs work with
or without app.py. They are relative, for hosts with a path prefix, and they change with the content, for caching.
"""

import hashlib
from importlib import metadata
from pathlib import Path

from regview.figures.plotly_bundle import BUNDLE_FILENAME

STATIC_DIRECTORY = Path(__file__).parent / "static"
_URL_PREFIX = "component/regview.live.component."


def _hash_static_files() -> str:
    content = b"".join(path.read_bytes() for path in sorted(STATIC_DIRECTORY.iterdir()))
    return hashlib.sha256(content).hexdigest()[:10]


STATIC_COMPONENT_NAME = f"static-{_hash_static_files()}"
PLOTLY_COMPONENT_NAME = f"plotly-{metadata.version('plotly')}"
STATIC_URL = _URL_PREFIX + STATIC_COMPONENT_NAME
ENTRY_POINT_URL = f"{STATIC_URL}/main.js"
STORAGE_ENTRY_POINT_URL = f"{STATIC_URL}/storage_main.js"
ACTIONS_ENTRY_POINT_URL = f"{STATIC_URL}/browser_actions.js"
PLOTLY_URL = f"{_URL_PREFIX}{PLOTLY_COMPONENT_NAME}/{BUNDLE_FILENAME}"
