"""One page's settings. Every control reads and writes them, and the URL is a copy."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

_MAX_IGNORED_LENGTH = 40  # Characters of an ignored "name=value" that a warning quotes.


@dataclass
class Settings:
    """The URL text of each control that differs from its default, by control name."""

    values: dict[str, str] = field(default_factory=dict)
    declared_names: set[str] = field(default_factory=set)  # The controls that the current run has declared.
    data_bound_names: set[str] = field(default_factory=set)  # The controls that reset when the data change.
    row_bound_names: set[str] = field(default_factory=set)  # Those among them that also reset when rows are redrawn.
    default_texts: dict[str, str] = field(default_factory=dict)  # The URL text of each control's default.
    unvalidated_names: set[str] = field(default_factory=set)  # Loaded from a link and not yet parsed.
    ignored: list[str] = field(default_factory=list)
    link: dict[str, str] = field(default_factory=dict)  # The URL's query after the page's latest run.
    upload_digest: str | None = None  # Identifies the upload that the data-bound values refer to.
    last_gesture: object = None  # Identifies the drag that made the last point edit. A drag can span page runs.
    scene_view: str | None = None  # The view that stays on a scene's example, in place of the selected upload.

    def load_link(self, link: Mapping[str, str]) -> None:
        """Replace all values with the query parameters in `link`."""
        self.values = dict(link)
        self.unvalidated_names = set(link)
        self.scene_view = None

    def read_value[Value](self, name: str, parse: Callable[[str], Value], default: Value) -> Value:
        """Declare `name` and return its parsed value, or `default` if it is absent or `parse` raises ValueError."""
        self.declared_names.add(name)
        if name not in self.values:
            return default
        try:
            return parse(self.values[name])
        except ValueError:
            self._discard_value(name)
            return default
        finally:
            self.unvalidated_names.discard(name)

    def register_data_bound(self, name: str, parse: Callable[[str], object]) -> None:
        """Declare `name` as a setting that depends on the current data, and validate it with `parse`."""
        self.data_bound_names.add(name)
        self.read_value(name, parse, None)

    def register_row_bound(self, name: str, parse: Callable[[str], object]) -> None:
        """Declare `name` as a setting that refers to particular rows, and validate it with `parse`."""
        self.row_bound_names.add(name)
        self.register_data_bound(name, parse)

    def write_value(self, name: str, text: str, default: str = "") -> None:
        """Store `text` under `name`, or remove the entry if `text` equals `default`."""
        if text == default:
            self.values.pop(name, None)
        else:
            self.values[name] = text

    def clear_data_bound(self) -> None:
        """Reset every setting that depends on the current data."""
        for name in self.data_bound_names:
            self.values.pop(name, None)

    def clear_row_bound(self) -> None:
        """Reset every setting that refers to particular rows, such as point edits."""
        for name in self.row_bound_names:
            self.values.pop(name, None)

    def collect_ignored(self) -> list[str]:
        """Drop link parameters that no control declared, and return every ignored parameter as "name=value"."""
        for name in sorted(self.unvalidated_names):
            self._discard_value(name)
        ignored = self.ignored
        self.ignored = []
        self.unvalidated_names = set()
        return ignored

    def get_declared(self) -> dict[str, str]:
        """Return the values of the controls that the current run has declared."""
        return {name: text for name, text in self.values.items() if name in self.declared_names}

    def _discard_value(self, name: str) -> None:
        text = self.values.pop(name, None)
        if name in self.unvalidated_names and text is not None:
            self.ignored.append(f"{name}={text}"[:_MAX_IGNORED_LENGTH])
