import socket
import subprocess
import sys

import pytest

from benchmarks.harness import PROJECT_ROOT
from regcore.limits import HOSTED
from regview.server import config
from regview.server.streamlit_internals import is_origin_allowed


def test_limits_default_to_hosted(monkeypatch):
    monkeypatch.delenv(config.LIMITS_ENV_VAR, raising=False)
    assert config.get_limits() == HOSTED


def test_rejecting_foreign_origin_makes_no_network_call(monkeypatch):
    config.configure_process()
    monkeypatch.setattr(socket, "socket", lambda *_, **__: pytest.fail("opened a socket"))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("resolved a host name"))
    assert not is_origin_allowed("http://elsewhere.test", "localhost:8501")


@pytest.mark.parametrize(
    ("url", "room_address", "expected"),
    [
        ("http://localhost:8501/linear?best=1", "room.test", "http://room.test:8501/linear?best=1"),
        ("http://localhost:8501/linear", "", None),
        ("https://lab.test/linear", "room.test", "https://lab.test/linear"),
    ],
)
def test_shareable_url_replaces_only_local_hosts(monkeypatch, url, room_address, expected):
    monkeypatch.setenv(config.ROOM_ADDRESS_ENV_VAR, room_address)
    assert config.build_shareable_url(url) == expected


def test_app_does_not_import_numpy_before_blas_threads_are_limited():
    program = "import sys, app; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], cwd=PROJECT_ROOT).returncode == 0
