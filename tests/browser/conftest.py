"""One browser and one server for each pytest worker."""

import os
from collections import defaultdict
from urllib.parse import urlsplit

import pytest

from benchmarks import harness


@pytest.fixture(scope="session")
def browser():
    if not harness.find_browser_executable():
        reason = f"no browser: install Chrome or Chromium, or set {harness.BROWSER_ENV_VAR} to its path"
        if os.environ.get("CI"):
            pytest.fail(reason)
        pytest.skip(reason)
    with harness.launch_browser() as instance:
        yield instance


@pytest.fixture(scope="session")
def server(browser):
    with harness.serve_app() as instance:
        yield instance


@pytest.fixture(scope="session")
def idle_contexts():
    """Browser contexts by their options. Reusing one keeps its HTTP cache, which spares a download of every script."""
    return defaultdict(list)


@pytest.fixture
def visit(browser, idle_contexts, request):
    """Return a function that opens a path as a new visitor.

    The test fails on an uncaught JavaScript error, on a request to another origin, or if the live component
    falls back to Plotly.react, which would hide a fault in its incremental updates.
    """
    visits = []
    errors = []

    def open_page(path, base_url=None, allow_plotly_fallback=False, **context_options):
        base_url = base_url or request.getfixturevalue("server").url
        origin = urlsplit(base_url)._replace(path="").geturl()
        options = {"viewport": harness.VIEWPORT} | context_options
        pool = idle_contexts[repr(sorted(options.items()))]
        context = pool.pop() if pool else browser.new_context(**options)
        visits.append((context, pool, origin))

        def record_external_request(sent_request):
            if not sent_request.url.startswith((f"{origin}/", "blob:", "data:")):
                errors.append(sent_request.url)

        def record_plotly_fallback(message):
            if "falling back to Plotly.react" in message.text and not allow_plotly_fallback:
                errors.append(message.text)

        page = context.new_page()
        page.on("console", record_plotly_fallback)
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("request", record_external_request)
        page.goto(f"{base_url}/{path}")
        harness.wait_until_idle(page)
        return page

    yield open_page
    for context, pool, origin in visits:
        reset_context(context, origin)
        pool.append(context)
    assert not errors


def reset_context(context, origin):
    """Close the pages of `context`, and clear everything but its HTTP cache."""
    for page in context.pages:
        context.new_cdp_session(page).send("Storage.clearDataForOrigin", {"origin": origin, "storageTypes": "all"})
        page.close()
    context.clear_cookies()
    context.clear_permissions()
    context.unroute_all()
    context.set_offline(False)
