"""Home: an introduction, the pages in course order, and the glossary."""

import base64
import html
from functools import cache
from itertools import batched, groupby
from pathlib import Path

import streamlit as st

from regview.catalog import PAGES, PageInfo
from regview.glossary import DEFINITIONS
from regview.widgets import navigation, site
from regview.widgets.messages import show_message

CARDS_PER_ROW = 4


def render() -> None:
    st.set_page_config(page_title=site.APP_NAME)
    with st.container(key="home"):
        st.title(site.APP_NAME, anchor=False)
        st.markdown(
            "Learn regression by handling it: drag a point, turn a slider, and watch the fit answer. "
            "Take the lessons in order or open any one, then bring your own spreadsheet."
        )
        for group, numbered_pages in groupby(enumerate(PAGES.values(), 1), key=lambda item: item[1].group):
            st.header(group, anchor=False)
            for row in batched(numbered_pages, CARDS_PER_ROW, strict=False):
                for column, (number, page) in zip(st.columns(CARDS_PER_ROW), row, strict=False):
                    with column:
                        show_card(number, page)
        show_glossary()


def show_card(number: int, page: PageInfo) -> None:
    with st.container(border=True, key=f"card-{page.path}", height="stretch", gap="xxsmall"):
        st.html(f'<img alt="" src="{encode_thumbnail(page.directory)}">')
        st.page_link(site.get_streamlit_page(page.path), label=f"{number}\\. {page.title}")
        show_message(page.question, "quiet")


def show_glossary() -> None:
    entries = (
        f"<div><dt>{html.escape(term)}</dt><dd>{html.escape(definition)}</dd></div>"
        for term, definition in DEFINITIONS.items()
    )
    with st.expander("Glossary"):
        st.html(f'<dl class="glossary">{"".join(entries)}</dl>')


@cache
def encode_thumbnail(directory: Path) -> str:
    """Return the thumbnail.svg in `directory` as a data URL."""
    return f"data:image/svg+xml;base64,{base64.b64encode((directory / 'thumbnail.svg').read_bytes()).decode()}"


if __name__ == "__main__":
    navigation.render_app()
