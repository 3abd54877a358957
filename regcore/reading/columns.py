"""Inferring whether a column holds numbers, dates or text, and converting it."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from regcore.formatting import format_list
from regcore.reading.cells import Cells, clean_cells, quote_cell, search_cells, to_mask
from regcore.reading.column_context import ColumnContext
from regcore.reading.date_columns import read_dates
from regcore.reading.durations import read_durations
from regcore.reading.missing_codes import mask_missing_codes
from regcore.reading.number_columns import build_numeric_series, read_formatted_numbers, read_plain_numbers
from regcore.reading.options import ColumnType
from regcore.reading.patterns import VALUE_MISSING_MARKERS, VALUE_PREFIX, is_value
from regcore.reading.ratings import score_ratings
from regcore.reading.text_columns import encode_dictionary, read_text

_PROBE_CELL_COUNT = 8
# How a spreadsheet saves 0 in its accounting format without a currency. Any other dash is a missing value.
_PADDED_ACCOUNTING_ZEROS = (" -   ", "-   ")


def read_column(cells: Cells, column: ColumnContext) -> pd.Series:
    """Convert `cells` to the requested or inferred type, and record notes in `column`."""
    requested_type = column.requested_type
    encoded = None
    has_values = any(map(is_value, cells.slice(0, _PROBE_CELL_COUNT).to_pylist()))
    if not has_values:
        # Text is repetitive, so it is cheaper to search its distinct cells.
        encoded = encode_dictionary(cells)
        has_values = bool(search_cells(encoded.dictionary, VALUE_PREFIX).any())

    if requested_type is ColumnType.NUMBER and not has_values:
        scores = _read_rating_scores(encoded, column)
        if scores is not None:
            return scores
    if requested_type is not ColumnType.TEXT and (requested_type or has_values):
        values = _read_values(cells, column)
        if values is not None:
            return mask_missing_codes(values, column) if values.dtype.kind in "if" else values

    text, notes = read_text(column.name, encode_dictionary(cells) if encoded is None else encoded, column.options)
    column.notes += notes
    if not requested_type and not text.count():  # An empty column is probably a target to predict.
        return pd.Series(np.full(len(text), np.nan))
    return text


def _read_rating_scores(encoded: pa.DictionaryArray, column: ColumnContext) -> pd.Series | None:
    answers, notes = read_text(column.name, encoded, column.options)
    scores = score_ratings(answers.dropna().unique().tolist())
    if not scores:
        return None
    column.notes += [note for note in notes if note.kind != "case"]  # Scoring ignores case.
    column.has_rating_scores = True
    return build_numeric_series(answers.map(scores).to_numpy(float), is_integral=True)


def _read_values(cells: Cells, column: ColumnContext) -> pd.Series | None:
    """Convert `cells` to numbers or dates, trying the cheapest parser first. Returns None if they are text."""
    custom_markers = column.options.missing.get(column.name, ())
    series = None if custom_markers else read_plain_numbers(cells, column)
    if series is not None:
        return series

    cells = clean_cells(pc.if_else(pc.is_in(cells, pa.array(_PADDED_ACCOUNTING_ZEROS)), "0", cells), custom_markers)
    is_marker = to_mask(pc.is_in(pc.ascii_lower(cells), pa.array(VALUE_MISSING_MARKERS)))
    value_cells = pc.if_else(is_marker, None, cells) if is_marker.any() else cells
    for read_cells in (read_plain_numbers, read_dates, read_durations, read_formatted_numbers):
        series = read_cells(value_cells, column)
        if series is not None:
            break
    if series is not None and is_marker.any():
        markers = format_list(map(quote_cell, cells.filter(is_marker).unique().to_pylist()))
        reason = f"{column.name} is marked {markers} on {column.format_location(is_marker)}, which is read as missing."
        column.add_type_note("missing", reason, ColumnType.TEXT)
    return series
