"""The Share popover: a link and a QR code that reopen the current settings."""

from collections.abc import Mapping
from urllib.parse import urlencode

import streamlit as st
lazy import segno

from regview.server.config import build_shareable_url
from regview.widgets.messages import show_message


def show_share_button(link_settings: Mapping[str, str], *, shows_upload: bool = False) -> None:
    """Offer a link with `link_settings`. `shows_upload` adds a note that the link omits the visitor's data."""
    popover = st.popover("Share", type="tertiary", key="share", on_change="rerun")
    if not popover.open:
        return
    page_url = st.context.url or ""
    shareable_url = build_shareable_url(page_url)
    link = f"{shareable_url or page_url}?{urlencode(link_settings, safe=',')}".rstrip("?")
    with popover:
        st.code(link, language=None, wrap_lines=True, width=320)
        if shows_upload:
            show_message(
                "Your uploaded data will not travel with this link. It opens on the lesson's own example.", "note"
            )
        if shareable_url is None:
            show_message(
                "This address works only on this computer. To share it with a room, start with --host 0.0.0.0.", "quiet"
            )
        try:
            qr_code = segno.make_qr(link, error="L")
        except segno.DataOverflowError:
            show_message("This scene has too many edits to fit in a QR code. The link still works.", "note")
        else:
            st.html(f'<img alt="QR code of the link" width="320" src="{qr_code.png_data_uri(scale=8)}">')
