"""A text box for a number. `st.number_input` drops a typed decimal comma, and so reads 95,5 as 955."""

import math
from collections.abc import Callable
from typing import Any

import streamlit as st

from regcore import DataError
from regcore.project.typed_numbers import format_typed_number, parse_typed_number
from regview.formatting import escape_markdown
from regview.widgets.messages import show_message
from regview.workbench.session import bind_callback


def show_number_box(
    label: str,
    name: str,
    value: float | None,
    on_change: Callable[[float | None], object],
    *,
    decimal_mark: str,
    bounds: tuple[float, float] = (-math.inf, math.inf),
    **options: Any,
) -> None:
    """Show the widget `name` with the plain-text `label` and `value`. `options` go to `st.text_input`.

    `on_change` receives a typed number within `bounds`, or None for a blank box. Other text gets a warning.
    """
    error_key = f"number_error.{name}"

    def apply_text(text: str) -> None:
        try:
            number = parse_typed_number(text, decimal_mark) if text.strip() else None
            if number is not None and not bounds[0] <= number <= bounds[1]:
                limits = (
                    f"of at least {bounds[0]:g}" if math.isinf(bounds[1]) else f"from {bounds[0]:g} to {bounds[1]:g}"
                )
                raise DataError(f"Type a number {limits}.")
        except DataError as error:
            st.session_state[error_key] = f"{label} was not changed. {error}"
        else:
            on_change(number)

    text = "" if value is None else format_typed_number(value, decimal_mark)
    st.text_input(escape_markdown(label), **options, **bind_callback(name, text, apply_text))
    if message := st.session_state.pop(error_key, None):
        show_message(message, "warning")
