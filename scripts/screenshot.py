"""Regenerate docs/screenshot.png from the running app: `python -m scripts.screenshot`."""

from benchmarks.harness import PROJECT_ROOT, VIEWPORT, launch_browser, serve_app, wait_until_idle

if __name__ == "__main__":
    with serve_app() as server, launch_browser() as browser:
        page = browser.new_page(viewport=VIEWPORT)
        page.goto(f"{server.url}/regularization")
        wait_until_idle(page)
        page.screenshot(path=PROJECT_ROOT / "docs" / "screenshot.png")
