"""What every page shares with the app's root: its name, its style sheets and references to other pages."""

from collections.abc import Callable
from functools import cache

import streamlit as st

from regview.catalog import PACKAGE_DIRECTORY, PAGES

APP_NAME = "Regression Lab"


def apply_stylesheet(filename: str) -> None:
    """Add the style sheet `filename`, from the `regview` package, to the current page."""
    st.html(f"<style>{read_asset(filename)}</style>")


def get_streamlit_page(path: str, render: Callable[[], None] = lambda: None) -> st.Page:
    """Return the page at the URL `path`. `st.page_link` matches pages by path, so it needs no `render` function."""
    return st.Page(render, title=PAGES[path].title, url_path=path)


@cache
def read_asset(filename: str) -> str:
    """Return the text of `filename` in the `regview` package."""
    return (PACKAGE_DIRECTORY / filename).read_text(encoding="utf-8")
