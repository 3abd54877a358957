"""The widgets that receive a file or pasted cells."""

from collections.abc import Callable
from typing import Literal

import streamlit as st
from streamlit.typing import UploadedFile

from regcore.project import DataFile, FileSource
from regview.server.config import get_limits
from regview.server.streamlit_internals import remove_uploaded_file
from regview.workbench.session import get_session, make_widget_key

type Width = int | Literal["stretch"]


def show_file_input(name: str, label: str, on_file: Callable[[DataFile], None], megabytes: int, width: Width) -> None:
    """Show the uploader `name` with `label` and `width`, which passes a file of up to `megabytes` to `on_file`."""
    session = get_session()
    upload_count = session.upload_count
    key = make_widget_key(f"{name}.{upload_count}")

    def handle_upload() -> None:
        uploaded = st.session_state[key]
        # A click just after an upload sends the uploader's state again, by which time it holds a deleted file.
        if isinstance(uploaded, UploadedFile) and session.upload_count == upload_count:
            session.upload_count += 1
            on_file(DataFile(FileSource(uploaded.name), uploaded.getvalue(), get_limits()))
            remove_uploaded_file(uploaded.file_id)

    st.file_uploader(label, key=key, on_change=handle_upload, max_upload_size=megabytes, width=width)


def show_paste_input(name: str, on_file: Callable[[DataFile], None], width: Width) -> None:
    """Show the form `name` with `width`, which passes pasted cells to `on_file`."""
    session = get_session()
    upload_count = session.upload_count
    text_key = make_widget_key(f"{name}.text.{upload_count}")

    def handle_paste() -> None:
        if session.upload_count == upload_count and (text := st.session_state[text_key]):
            session.upload_count += 1
            on_file(DataFile(FileSource("Pasted table", is_pasted=True), text.encode(), get_limits()))

    with st.form(make_widget_key(f"{name}.{upload_count}"), border=False, width=width):
        st.text_area("Or paste cells from a spreadsheet", key=text_key, height=100)
        st.form_submit_button("Use pasted cells", on_click=handle_paste)
