"""The baselines: one small polynomial lesson in Dash and in Streamlit, and other libraries' models."""

import subprocess
import sys
from pathlib import Path

from benchmarks.harness import ServerContext, find_free_port, run_server, serve_script

_DIRECTORY = Path(__file__).parent


def serve_streamlit_peer() -> ServerContext:
    """Run the Streamlit peer from its own directory, so that the project's .streamlit/config.toml does not apply."""
    return serve_script(_DIRECTORY / "streamlit_app.py", cwd=_DIRECTORY, stderr=subprocess.DEVNULL)


def serve_dash_peer() -> ServerContext:
    """Run the Dash peer."""
    port = find_free_port()
    return run_server([sys.executable, _DIRECTORY / "dash_app.py", port], port, stderr=subprocess.DEVNULL)
