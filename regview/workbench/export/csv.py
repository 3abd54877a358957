"""CSV files that are safe to open in a spreadsheet."""

import codecs
import io

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from regcore import Fit
from regcore.project import Analysis, PredictionResult
from regview.formatting import escape_formulas
from regview.workbench.tables import collect_coefficients, join_columns


def export_coefficients(fit: Fit) -> bytes:
    """Return the coefficient table of `fit`."""
    return encode_csv(collect_coefficients(fit))


def export_rows(analysis: Analysis) -> bytes:
    """Return each fitted row of `analysis` with its diagnostics."""
    results = analysis.fit.rows
    return encode_csv(join_columns(analysis.training_frame.loc[results.index], results, index_name="row"))


def export_predictions(result: PredictionResult) -> bytes:
    """Return each row of `result` with its prediction."""
    return encode_csv(join_columns(result.rows, result.predictions, index_name="row"))


def encode_csv(frame: pd.DataFrame) -> bytes:
    """Return the index and columns of `frame` as UTF-8 CSV, with text quoted and formulas escaped."""
    frame = frame.reset_index()
    columns = [frame[name] if frame[name].dtype.kind in "iufb" else escape_formulas(frame[name]) for name in frame]
    names = escape_formulas(pd.Series(frame.columns)).tolist()
    buffer = io.BytesIO()
    buffer.write(codecs.BOM_UTF8)  # Without it, Excel assumes a legacy encoding.
    pyarrow.csv.write_csv(pa.table([pa.array(column, from_pandas=True) for column in columns], names), buffer)
    return buffer.getvalue()
