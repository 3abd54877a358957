"""Streamlit widgets that render a `ControlGroup` and stay synchronized with the page's settings."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, override

import streamlit as st

from regview.formatting import escape_markdown
from regview.glossary import get_definition
from regview.state.control_group import MAX_SEED, ChangeCallback, ControlGroup, ControlKind, ControlSpec
from regview.state.settings import Settings
from regview.widgets import browser_actions
from regview.widgets.storage import is_replaying_input


def compute_menu_width(titles: Iterable[str], max_width: int = 300) -> int:
    """Return the width in pixels that a drop-down list needs for the longest of `titles`, up to `max_width`."""
    return min(max_width, 64 + 7 * max(map(len, titles)))


def open_lazy_popover(label: str, parent: Any = st) -> Any:
    """Add a popover with `label` to `parent`. Return it while it is open, and None while it is closed.

    Widgets that follow settings must not be created in a closed popover: the browser would miss their new values
    and later send back the old ones.
    """
    popover = parent.popover(label, key=f"open.{label}", on_change="rerun")
    return popover if popover.open else None


def bind_widget(key: str, value: Any, on_change: Callable[[Any], object]) -> dict[str, Any]:
    """Return keywords that make the widget `key` show `value` and pass each new value to `on_change`."""
    # Before an input is replayed, the run that restored the session has sent the widget's old value to the browser.
    if key not in st.session_state or st.session_state[key] != value or is_replaying_input():
        st.session_state[key] = value
    return {"key": key, "on_change": lambda: on_change(st.session_state[key])}


class WidgetGroup(ControlGroup):
    """Renders each control as it is declared, in the container from `get_container` unless that returns None."""

    def __init__(
        self, page_path: str, settings: Settings, get_container: Callable[[], Any], is_toolbar: bool = False
    ) -> None:
        super().__init__(settings)
        self.page_path = page_path
        self.get_container = get_container
        self.is_toolbar = is_toolbar

    def render_widget(self, create_widget: Callable[[], object]) -> None:
        """Call `create_widget` inside this group's container, unless that is a closed popover."""
        container = self.get_container()
        if container is not None:
            with container:
                create_widget()

    @override
    def add_button(self, label: str, action: Callable[[], None], *, disabled: bool = False) -> None:
        self.render_widget(lambda: st.button(label, on_click=action, disabled=disabled))

    @override
    def add_csv_download(self, label: str, filename: str, build_csv: Callable[[], str]) -> None:
        def create_button() -> None:
            # `st.download_button` serves the previous run's file when the same click commits a typed value.
            if st.button(label):
                browser_actions.download_text(filename, build_csv(), "text/csv")

        self.render_widget(create_button)

    @override
    def _register_control(self, spec: ControlSpec, on_change: ChangeCallback = None) -> None:
        super()._register_control(spec)

        def store_value(value: Any) -> None:
            if on_change:
                on_change()
            self.settings.write_value(spec.name, spec.encode_value(value), spec.encode_value(spec.default))

        self.render_widget(partial(self._create_widget, spec, store_value))

    def _create_widget(self, spec: ControlSpec, store_value: Callable[[Any], None]) -> None:
        key = f"{self.page_path}.{spec.name}"
        if spec.kind is ControlKind.TABS:
            option_by_label = {label: option for option, label in spec.options.items()}
            binding = bind_widget(key, spec.options[spec.value], lambda label: store_value(option_by_label[label]))
            st.tabs(list(option_by_label), **binding)
            return

        def format_option(option: str) -> str:
            return escape_markdown(spec.options[option])

        options = list(spec.options)
        binding = bind_widget(key, spec.value, store_value)
        labeled_binding: dict[str, Any] = binding | {"label_visibility": "collapsed" if self.is_toolbar else "visible"}
        match spec.kind:
            case ControlKind.TOGGLE:
                st.toggle(spec.label, help=get_definition(spec.label) or None, **binding)
            case ControlKind.SEED:
                st.number_input(spec.label, 0, MAX_SEED, help=get_definition("Seed"), **binding)
            case ControlKind.CHOICE:
                st.segmented_control(spec.label, options, format_func=format_option, required=True, **labeled_binding)
            case ControlKind.MENU:
                self._create_menu(spec, labeled_binding)
            case ControlKind.MULTISELECT if self.is_toolbar:
                st.pills(spec.label, options, selection_mode="multi", format_func=format_option, **labeled_binding)
            case ControlKind.MULTISELECT:
                st.multiselect(spec.label, options, format_func=spec.options.__getitem__, **binding)

    def _create_menu(self, spec: ControlSpec, binding: dict[str, Any]) -> None:
        prefix = f"{spec.label}: " if self.is_toolbar else ""
        titles = {option: prefix + title for option, title in spec.options.items()}
        key = binding["key"]
        # When only an option's title changes, the browser keeps the old title unless the value is sent again.
        if st.session_state.get(f"{key}.title") != titles[spec.value]:
            st.session_state.update({f"{key}.title": titles[spec.value], key: spec.value})
        st.selectbox(
            spec.label,
            list(titles),
            format_func=titles.__getitem__,
            width=compute_menu_width(titles.values()) if self.is_toolbar else "stretch",
            filter_mode=None,
            **binding,
        )
