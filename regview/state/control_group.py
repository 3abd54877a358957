"""Toggles, menus and other discrete controls, declared without Streamlit. `regview.widgets.controls` renders them."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Any

from regview.state.settings import Settings

MAX_SEED = 999_999

type ChangeCallback = Callable[[], None] | None


class ControlKind(StrEnum):
    TABS = auto()
    TOGGLE = auto()
    CHOICE = auto()
    MENU = auto()
    MULTISELECT = auto()
    SEED = auto()


@dataclass(frozen=True)
class ControlSpec:
    """One declared control. `name` is its URL key, and `options` maps each URL value to its label."""

    kind: ControlKind
    name: str
    label: str
    value: Any
    default: Any
    options: Mapping[str, str] = field(default_factory=dict)

    def encode_value(self, value: Any) -> str:
        """Return the URL text of `value`."""
        if self.kind is ControlKind.TOGGLE:
            return str(int(value))
        return ",".join(value) if self.kind is ControlKind.MULTISELECT else str(value)


class ControlGroup:
    """The controls in one region of a page. Each `add_` method records a `ControlSpec` and returns the current value.

    `name` is the control's URL key, `label` is Markdown, and `options` maps URL values to plain-text labels.
    `on_change` runs before a new value is stored.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.specs: list[ControlSpec] = []

    def add_toggle(self, name: str, label: str, default: bool = False) -> bool:
        """Declare the on/off switch `name`."""
        value = self.settings.read_value(name, lambda text: _require_member(text, ("0", "1")) == "1", default)
        self._register_control(ControlSpec(ControlKind.TOGGLE, name, label, value, default))
        return value

    def add_choice(
        self,
        name: str,
        label: str,
        options: Mapping[str, str],
        default: str | None = None,
        on_change: ChangeCallback = None,
    ) -> str:
        """Declare a few side-by-side `options`. Without `default`, the first is the default."""
        return self._add_selection(ControlKind.CHOICE, name, label, options, default, on_change)

    def add_menu(
        self,
        name: str,
        label: str,
        options: Mapping[str, str],
        default: str | None = None,
        on_change: ChangeCallback = None,
    ) -> str:
        """Declare a drop-down list of `options`. Without `default`, the first is the default."""
        return self._add_selection(ControlKind.MENU, name, label, options, default, on_change)

    def add_tabs(self, name: str, options: Mapping[str, str]) -> str:
        """Declare tabs that select one of `options` and contain nothing, so that the live view is never remounted."""
        return self._add_selection(ControlKind.TABS, name, "", options, None)

    def add_multiselect(
        self,
        name: str,
        label: str,
        options: Mapping[str, str],
        default: Sequence[str] = (),
        on_change: ChangeCallback = None,
    ) -> list[str]:
        """Declare a selection of any number of `options`, whose URL values must not contain commas."""

        def parse_selection(text: str) -> list[str]:
            return list(dict.fromkeys(_require_member(option, options) for option in text.split(",") if option))

        value = self.settings.read_value(name, parse_selection, list(default))
        self._register_control(ControlSpec(ControlKind.MULTISELECT, name, label, value, default, options), on_change)
        return value

    def add_seed_input(
        self, default: int = 0, name: str = "seed", label: str = "Seed", on_change: ChangeCallback = None
    ) -> int:
        """Declare the integer input `name`, from 0 to `MAX_SEED`."""
        value = self.settings.read_value(name, lambda text: _require_member(int(text), range(MAX_SEED + 1)), default)
        self._register_control(ControlSpec(ControlKind.SEED, name, label, value, default), on_change)
        return value

    def add_button(self, label: str, action: Callable[[], None], *, disabled: bool = False) -> None:
        """Declare a button that calls `action`. It has no setting, so only a rendering subclass acts on it."""

    def add_csv_download(self, label: str, filename: str, build_csv: Callable[[], str]) -> None:
        """Declare a button that saves the result of `build_csv` as `filename`. Only a rendering subclass acts on it."""

    def _add_selection(
        self,
        kind: ControlKind,
        name: str,
        label: str,
        options: Mapping[str, str],
        default: str | None,
        on_change: ChangeCallback = None,
    ) -> str:
        default = default or next(iter(options))
        value = self.settings.read_value(name, lambda text: _require_member(text, options), default)
        self._register_control(ControlSpec(kind, name, label, value, default, options), on_change)
        return value

    def _register_control(self, spec: ControlSpec, on_change: ChangeCallback = None) -> None:
        self.specs.append(spec)
        self.settings.default_texts[spec.name] = spec.encode_value(spec.default)


def _require_member[Value](value: Value, allowed: Container[Value]) -> Value:
    if value not in allowed:
        raise ValueError(f"value {value!r} is not among the control's options")
    return value
