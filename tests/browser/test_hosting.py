"""The deployments that docs/hosting.md describes, all reached over loopback."""

import contextlib
import http.client
import os
import re
import shutil
import subprocess
import sys
import venv
from http import HTTPStatus
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect

from benchmarks.harness import PROJECT_ROOT, find_free_port, run_server, serve_app, serve_script, wait_until_idle
from regcore import examples
from tests.browser.helpers import drag_between, locate_readout

WEBSOCKET_PATHS = ["/_stcore/stream", "/stage/line"]
LOCAL_LIMIT_PATTERN = re.compile("200 ?MB")
HOSTED_LIMIT_PATTERN = re.compile("20 ?MB")
requires_ci = pytest.mark.skipif(not os.environ.get("CI"), reason="downloads packages, so it runs only when CI is set")


def create_environment(directory, *pip_arguments):
    """Create a virtual environment in `directory`, install `pip_arguments`, and return its bin directory."""
    venv.create(directory, with_pip=True)
    python = directory / "bin" / "python"
    subprocess.run([python, "-m", "pip", "install", "--quiet", "--no-compile", *pip_arguments], check=True)
    return python.parent


def request_websocket(server, path, **headers):
    """Send a websocket handshake for `path` to `server`, and return the response's status."""
    upgrade_headers = {
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": "A" * 22 + "==",
    }
    with contextlib.closing(http.client.HTTPConnection(urlsplit(server.url).netloc, timeout=10)) as connection:
        connection.request("GET", path, headers=upgrade_headers | headers)
        return connection.getresponse().status


def list_connections(server, status):
    connections = psutil.Process(server.process.pid).net_connections()
    return [connection for connection in connections if connection.status == status]


def get_listening_addresses(server):
    return {connection.laddr.ip for connection in list_connections(server, psutil.CONN_LISTEN)}


@contextlib.contextmanager
def run_nginx(directory, replicas):
    """Run deploy/nginx.conf in front of `replicas`, with only its ports changed and its files in `directory`."""
    executable = shutil.which("nginx")
    if not executable:
        reason = "install nginx to test replicas"
        if os.environ.get("CI"):
            pytest.fail(reason)
        pytest.skip(reason)
    port = find_free_port()
    site_config = (PROJECT_ROOT / "deploy" / "nginx.conf").read_text()
    for default_address, replica in zip(["127.0.0.1:8501", "127.0.0.1:8502"], replicas, strict=True):
        site_config = site_config.replace(default_address, urlsplit(replica.url).netloc)
    site_config = site_config.replace("listen 80;", f"listen 127.0.0.1:{port};")
    temp_paths = "".join(
        f"{module}_temp_path {directory}/{module};" for module in ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
    )
    main_config = f"daemon off; master_process off; pid {directory}/pid; error_log {directory}/log; events {{}}"
    (directory / "nginx.conf").write_text(f"{main_config} http {{ access_log off; {temp_paths}\n{site_config} }}")
    with run_server([executable, "-e", directory / "log", "-c", directory / "nginx.conf"], port) as proxy:
        yield proxy


def test_default_server_accepts_only_loopback_host_and_same_origin(server):
    assert get_listening_addresses(server) == {"127.0.0.1"}
    for path in WEBSOCKET_PATHS:
        assert request_websocket(server, path) == HTTPStatus.SWITCHING_PROTOCOLS
        assert request_websocket(server, path, Host="elsewhere.test") == HTTPStatus.FORBIDDEN
        assert request_websocket(server, path, Origin="http://elsewhere.test") == HTTPStatus.FORBIDDEN


@pytest.mark.exhaustive
def test_default_server_uses_local_limits(visit):
    expect(visit("analyze").get_by_text(LOCAL_LIMIT_PATTERN).first).to_be_visible()


@pytest.mark.exhaustive
def test_scripts_are_compressed_and_immutable(visit):
    page = visit("linear")
    for name in ["static/js/index", "plotly.min.js"]:
        url = page.locator(f"script[src*='{name}']").evaluate("script => script.src")
        compressed = page.request.get(url, headers={"Accept-Encoding": "gzip"})
        uncompressed = page.request.get(url, headers={"Accept-Encoding": "identity"})
        assert int(compressed.headers["content-length"]) < int(uncompressed.headers["content-length"]) / 3
        assert compressed.body() == uncompressed.body()
        assert "immutable" in compressed.headers["cache-control"]


@pytest.mark.exhaustive
def test_direct_link_works_as_first_request_after_cold_start(visit):
    with serve_app() as server:
        page = visit("linear?view=predict", server.url)
        expect(locate_readout(page, "Slope")).to_have_text("8.109")
        expect(page.get_by_test_id("stSidebarNav")).to_have_count(0)
        page.get_by_role("link", name="Regression Lab").click()
        page.get_by_role("link", name="1. Data generator").click()
        expect(locate_readout(page, "Noise variance")).to_have_text("1")


@pytest.mark.parametrize("prefix", ["", pytest.param("/course/lab", marks=pytest.mark.exhaustive)])
def test_plain_script_draws_and_drags_without_custom_routes(visit, tmp_path, prefix):
    log_path = tmp_path / "server.log"
    flag = f"--server.baseUrlPath={prefix}"
    with log_path.open("w") as log, serve_script(PROJECT_ROOT / "streamlit_app.py", flag, stderr=log) as server:
        page = visit("linear?view=predict", server.url + prefix)
        expect(locate_readout(page, "Slope")).to_have_text("8.109")
        expect(page.get_by_test_id("stSidebarNav")).to_have_count(0)
        # Only the middleware removes the trace types that no figure uses.
        assert "scatter3d" in page.evaluate("Object.keys(Plotly.PlotSchema.get().traces)")
        drag_between(page, examples.salary().frame.to_numpy()[-1], (15, 30), release=False)
        expect(locate_readout(page, "Slope")).to_have_text(re.compile(r"^7\.2"))
        page.mouse.up()
        expect(page).to_have_url(re.compile("points=60"))
    assert "Traceback" not in log_path.read_text()


@pytest.mark.exhaustive
def test_routes_follow_base_url_path(visit):
    with serve_script(PROJECT_ROOT / "app.py", "--server.baseUrlPath=course/lab") as server:
        assert request_websocket(server, "/course/lab/stage/line") == HTTPStatus.SWITCHING_PROTOCOLS
        page = visit("linear?view=predict", f"{server.url}/course/lab")
        expect(locate_readout(page, "Slope")).to_have_text("8.109")
        assert "scatter3d" not in page.evaluate("Object.keys(Plotly.PlotSchema.get().traces)")


@pytest.mark.exhaustive
def test_wildcard_host_uses_hosted_limits_and_shares_room_address(visit):
    with serve_app("--host", "0.0.0.0", env=os.environ | {"REGRESSION_LAB_ROOM_ADDRESS": "room.test"}) as server:
        assert get_listening_addresses(server) == {"0.0.0.0"}
        expect(visit("analyze", server.url).get_by_text(HOSTED_LIMIT_PATTERN).first).to_be_visible()
        page = visit("linear?best=1", server.url)
        page.get_by_role("button", name="Share").click()
        expect(page.get_by_text(f"http://room.test:{urlsplit(server.url).port}/linear?best=1")).to_be_visible()


@requires_ci
@pytest.mark.exhaustive
def test_wheel_serves_app_outside_checkout(visit, tmp_path):
    build_command = [sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, PROJECT_ROOT]
    subprocess.run(build_command, check=True, capture_output=True)
    bin_directory = create_environment(tmp_path / "env", *tmp_path.glob("*.whl"))
    assert not list((tmp_path / "env").glob("lib/*/site-packages/pages"))
    port = find_free_port()
    with run_server([bin_directory / "regression-lab", "--no-browser", "--port", port], port, cwd=tmp_path) as server:
        expect(locate_readout(visit("linear?view=predict&data=wages", server.url), "Slope")).to_have_text("0.7505")
        expect(visit("practice", server.url).get_by_test_id("stException")).to_have_count(0)


@requires_ci
@pytest.mark.exhaustive
def test_both_entry_scripts_need_only_requirements_and_support_path_prefix(visit, tmp_path):
    python = create_environment(tmp_path / "env", "--requirement", PROJECT_ROOT / "requirements.txt") / "python"
    for script_name in ["app.py", "streamlit_app.py"]:
        with serve_script(PROJECT_ROOT / script_name, "--server.baseUrlPath=course/lab", python=python) as server:
            base_url = f"{server.url}/course/lab"
            expect(locate_readout(visit("linear?view=predict", base_url), "Slope")).to_have_text("8.109")
            expect(visit("analyze", base_url).get_by_text(HOSTED_LIMIT_PATTERN).first).to_be_visible()
            for path in ["polynomial", "regularization", "exponential", "logistic", "trees"]:
                expect(visit(path, base_url).locator(".live-plot svg").first).to_be_visible()


@pytest.mark.exhaustive
def test_page_state_survives_replica_failure_behind_nginx(visit, tmp_path):
    with serve_app() as first, serve_app() as second, run_nginx(tmp_path, [first, second]) as proxy:
        for path in WEBSOCKET_PATHS:
            assert request_websocket(proxy, path, Origin="http://elsewhere.test") == HTTPStatus.FORBIDDEN
        page = visit("linear?view=predict", proxy.url)
        script_url = page.evaluate("document.querySelector('script[src*=static]').src")
        assert page.request.get(script_url).headers["content-encoding"] == "gzip"
        page.get_by_role("button", name="Add points").click()
        drag_between(page, (2, 150), (2, 150))
        expect(page).to_have_url(re.compile("points=61"))
        wait_until_idle(page)
        expected_slope = locate_readout(page, "Slope").inner_text()
        expected_url = page.url

        active_replica = max(first, second, key=lambda replica: len(list_connections(replica, psutil.CONN_ESTABLISHED)))
        active_replica.process.kill()
        page.wait_for_timeout(1000)
        wait_until_idle(page)
        assert page.url == expected_url
        expect(locate_readout(page, "Slope")).to_have_text(expected_slope)
        page.get_by_role("button", name="Undo").click()
        expect(locate_readout(page, "Slope")).to_have_text("8.109")
