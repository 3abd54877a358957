"""The reader's messages about a file, and the form for its `read_table` overrides."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from regcore import DataError, Note, Table
from regcore.project import DataFile
from regcore.reading import ChoiceError, ChoiceNote
from regcore.reading.formats import WORKBOOK_FORMATS, FileFormat, detect_format
from regcore.reading.options import COLUMN_KEYWORDS, COLUMN_TYPES
from regview.formatting import escape_markdown
from regview.widgets.messages import show_message
from regview.workbench.column_labels import abbreviate_names
from regview.workbench.descriptions import SEPARATOR_NAMES, get_plain_message
from regview.workbench.session import bind_callback, make_widget_key
from regview.workbench.steps.widgets import create_row

_ROUTINE_NOTE_KINDS = frozenset(
    {
        "title",
        "footnote",
        "encoding",
        "decimal_comma",
        "missing",
        "unit",
        "unnamed",
        "scored",
        "comment",
        "row_index",
        "value_labels",
    }
)
_LAYOUT_KEYWORDS = ("separator", "header_row", "encoding")
_DECIMAL_LABELS = frozendict({".": "Point: 1.5", ",": "Comma: 1,5"})
_MAX_COLUMN_LABEL_LENGTH = 50
_MAX_SUMMARY_LENGTH = 400
_FORM_WIDTH = 460
_FIELD_WIDTH = 190


@dataclass(frozen=True)
class ReadingForm:
    """The controls for how `file` is read. `name` prefixes their keys, and `on_change` receives the new overrides."""

    file: DataFile
    name: str
    on_change: Callable[[Mapping[str, Any]], None]

    @property
    def messages(self) -> list[Note | DataError]:
        """The reader's error, or else its notes, with those that most need attention first."""
        result = self.file.parse_result
        if isinstance(result, DataError):
            return [result]
        notes = sorted(result.notes, key=lambda note: (note.kind in _ROUTINE_NOTE_KINDS, not _get_choices(note)))
        return list(notes)

    def show_reader_message(self, index: int, message: Note | DataError) -> None:
        """Show `message`, the entry `index` of `messages`, with a button for each alternative reading."""
        with create_row():
            show_message(get_plain_message(message), "note" if isinstance(message, Note) else "warning")
            for choice_index, choice in enumerate(_get_choices(message)):
                key = make_widget_key(f"{self.name}.choice.{index}.{choice_index}")
                st.button(escape_markdown(choice.label), key, on_click=partial(self.on_change, choice.overrides))

    def show_fields(self) -> None:
        """Show a control for each override. Each displays the detected value until it is changed."""
        table = self._table
        if table and len(table.sheets) > 1:
            st.selectbox("Sheet", table.sheets, **self._bind_keyword("sheet"))
        if self._file_format in (FileFormat.TEXT, *WORKBOOK_FORMATS):
            with st.container(horizontal=True, width=_FORM_WIDTH):
                self._show_layout_fields()
        if table:
            self._show_column_fields(table)
        if overrides := self.file.source.overrides:
            summary = ", ".join(f"{keyword}={value!r}" for keyword, value in overrides.items())
            show_message(f"In force: {summary}"[:_MAX_SUMMARY_LENGTH], "quiet")
            st.button(
                "Undo these overrides", make_widget_key(f"{self.name}.undo"), on_click=partial(self.on_change, {})
            )

    @property
    def _table(self) -> Table | None:
        result = self.file.parse_result
        return result if isinstance(result, Table) else None

    @property
    def _file_format(self) -> FileFormat:
        return detect_format(self.file.content)

    def _show_layout_fields(self) -> None:
        header_binding = self._bind_keyword("header_row")
        st.number_input("Header row (0 for none)", min_value=0, value=None, width=_FIELD_WIDTH, **header_binding)
        self._show_choice_field("Decimal mark", "decimal", _DECIMAL_LABELS)
        if self._file_format is not FileFormat.TEXT:
            return
        separators = dict(SEPARATOR_NAMES)
        if self._table and self._table.separator:
            separators.setdefault(self._table.separator, self._table.separator)
        self._show_choice_field("Separator", "separator", separators)
        st.text_input("Encoding", value=None, width=_FIELD_WIDTH, **self._bind_keyword("encoding"))

    def _show_choice_field(self, label: str, keyword: str, labels: Mapping[str, str]) -> None:
        binding = self._bind_keyword(keyword)
        st.selectbox(label, list(labels), index=None, format_func=labels.__getitem__, width=_FIELD_WIDTH, **binding)

    def _show_column_fields(self, table: Table) -> None:
        with st.container(horizontal=True, width=_FORM_WIDTH):
            labels = abbreviate_names(table.types, _MAX_COLUMN_LABEL_LENGTH)
            key = make_widget_key(f"{self.name}.column")
            column = st.selectbox("Column", list(labels), format_func=labels.__getitem__, key=key, width=396)
            set_type = partial(self._set_column_override, "types", column)
            type_binding = bind_callback(f"{self.name}.type", table.types[column], set_type)
            st.selectbox("Its type", COLUMN_TYPES, width=_FIELD_WIDTH, **type_binding)
            codes = " ".join(self.file.source.overrides.get("missing", {}).get(column, ()))
            codes_binding = bind_callback(
                f"{self.name}.missing", codes, lambda text: self._set_column_override("missing", column, text.split())
            )
            st.text_input("Its codes for missing", placeholder="Such as -999", width=_FIELD_WIDTH, **codes_binding)
        show_message("Choose the type text for numbers that stand for categories.", "quiet")

    def _bind_keyword(self, keyword: str) -> dict[str, Any]:
        value = getattr(self._table, keyword) if self._table else self.file.source.overrides.get(keyword)
        return bind_callback(f"{self.name}.{keyword}", value, partial(self._set_override, keyword))

    def _set_override(self, keyword: str, value: Any) -> None:
        """Set or clear one override, and discard those that may no longer apply."""
        overrides = {} if keyword == "sheet" else self.file.source.overrides
        if keyword in _LAYOUT_KEYWORDS:
            overrides = {name: item for name, item in overrides.items() if name not in COLUMN_KEYWORDS}
        overrides.pop(keyword, None)
        if value not in (None, ""):
            overrides[keyword] = value
        self.on_change(overrides)

    def _set_column_override(self, keyword: str, column: str, value: Any) -> None:
        overrides = self.file.source.overrides
        by_column = {name: item for name, item in overrides.get(keyword, {}).items() if name != column}
        if value:
            by_column[column] = value
        self.on_change(overrides | {keyword: by_column})


def _get_choices(message: Note | DataError) -> tuple[Any, ...]:
    return message.choices if isinstance(message, ChoiceNote | ChoiceError) else ()
