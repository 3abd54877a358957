"""Access to the visitor's upload in Streamlit's session state."""

import streamlit as st

from regview.state.upload import UPLOAD_SESSION_KEY, Upload


def get_upload() -> Upload | None:
    """Return the table that the visitor last opened in Analyze, if any."""
    return st.session_state.get(UPLOAD_SESSION_KEY)


def set_upload(upload: Upload | None) -> None:
    """Offer `upload` to the lessons' data selectors, or withdraw it with None."""
    st.session_state[UPLOAD_SESSION_KEY] = upload
