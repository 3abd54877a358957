"""The `regression-lab` command."""

import argparse
import os
import socket
import threading
import time
import webbrowser
from collections.abc import Sequence

from regview.catalog import SITE_DIRECTORY
from regview.server import config
lazy from regview.server.streamlit_internals import run_streamlit_command

DEFAULT_PORTS = range(8501, 8601)
WILDCARD_HOSTS = ("0.0.0.0", "::")
_POLL_INTERVAL_SECONDS = 0.05


def main(arguments: Sequence[str] | None = None) -> None:
    """Serve the app until interrupted. `arguments` defaults to the process's command line."""
    parser = argparse.ArgumentParser(prog="regression-lab", description="Serve Regression Lab.")
    parser.add_argument("--host", default="127.0.0.1", help="address to listen on; 0.0.0.0 serves the whole network")
    parser.add_argument("--port", type=int, help="port to listen on (default: the first free one from 8501)")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    options = parser.parse_args(arguments)
    host = options.host
    try:
        port = _find_free_port(host, DEFAULT_PORTS if options.port is None else [options.port])
    except (OSError, OverflowError) as error:
        parser.error(f"cannot listen on {host}: {error}")

    os.environ.setdefault(config.LIMITS_ENV_VAR, "local" if host in config.LOOPBACK_HOSTS else "hosted")
    local_host = "localhost" if host in WILDCARD_HOSTS else host
    print(f"Regression Lab is at {_format_url(local_host, port)}", flush=True)
    if host in WILDCARD_HOSTS:
        for address in config.list_network_addresses():
            os.environ.setdefault(config.ROOM_ADDRESS_ENV_VAR, address)
            print(f"Others on this network can open {_format_url(address, port)}", flush=True)

    config.configure_process()
    if not options.no_browser:
        threading.Thread(target=_open_browser_when_ready, args=[local_host, port], daemon=True).start()
    run_streamlit_command(["run", str(SITE_DIRECTORY / "app.py"), *_build_server_flags(host, port)])


def _build_server_flags(host: str, port: int) -> list[str]:
    flags = [
        f"--server.address={host}",
        f"--server.port={port}",
        "--server.headless=true",
        f"--server.maxUploadSize={config.get_limits().megabytes}",
    ]
    if host in config.LOOPBACK_HOSTS:
        # Rejecting other Host headers prevents DNS rebinding.
        flags += [f"--server.allowedHosts={name}" for name in config.LOOPBACK_HOSTS]
    return flags


def _format_url(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _find_free_port(host: str, ports: Sequence[int]) -> int:
    """Return the first of `ports` that `host` can bind, or raise the last one's error."""
    for port in ports[:-1]:
        try:
            return _probe_port(host, port)
        except OSError:
            continue
    return _probe_port(host, ports[-1])


def _probe_port(host: str, port: int) -> int:
    """Bind and release `port`. Return the bound port, which the system chooses if `port` is 0."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.create_server((host, port), family=family) as listener:
        return int(listener.getsockname()[1])


def _open_browser_when_ready(host: str, port: int) -> None:
    while True:
        try:
            socket.create_connection((host, port)).close()
            break
        except OSError:
            time.sleep(_POLL_INTERVAL_SECONDS)
    webbrowser.open(_format_url(host, port))


if __name__ == "__main__":
    main()
