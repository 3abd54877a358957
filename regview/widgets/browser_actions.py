"""Hidden elements for what Streamlit cannot do in the browser. live/static/browser_actions.js carries them out."""

import uuid

from regview.live.component import register_actions_component


def download_text(filename: str, text: str, mime_type: str) -> None:
    """Have the browser save `text`, of `mime_type`, as `filename`, once."""
    _mount_action("download", token=uuid.uuid4().hex, filename=filename, text=text, mimeType=mime_type)


def move_focus(selector: str, token: str) -> None:
    """Focus the first match of the CSS `selector` when `token` changes, unless the focus is on a control outside a form."""
    _mount_action("focus", selector=selector, token=token)


def bind_escape_key(button_key: str) -> None:
    """Make Esc press the button with the widget key `button_key`, unless a menu or popover is open."""
    _mount_action("escape", selector=f".st-key-{button_key} button")


def _mount_action(action: str, **fields: str) -> None:
    register_actions_component()(key=f"action-{action}", data={"action": action, **fields})
