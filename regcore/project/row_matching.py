"""Identifies the rows of one table in another version of it, by their values and never by their position."""

from collections.abc import Iterable

import pandas as pd

from regcore.design.variables import is_date_column, is_numeric_column


def match_rows(old_frame: pd.DataFrame, new_frame: pd.DataFrame, rows: Iterable[int]) -> dict[int, int]:
    """Return, for each index label in `rows` of `old_frame` that can be identified, its label in `new_frame`.

    Rows match if they are equal in every shared column. Identical rows are paired in order, and only if both frames
    have equally many. If `new_frame` lacks a column, equality is weaker evidence, so most rows must also match.
    """
    requested = old_frame.index.intersection(list(rows))
    columns = [name for name in old_frame if name in new_frame]
    if requested.empty or 2 * len(columns) <= old_frame.shape[1]:
        return {}
    pairs = _build_row_keys(old_frame[columns]).merge(
        _build_row_keys(new_frame[columns]), on=["hash", "occurrence", "copy_count"], suffixes=("_old", "_new")
    )
    if len(columns) < old_frame.shape[1] and 2 * len(pairs) <= len(old_frame):
        return {}
    pairs = pairs[pairs["label_old"].isin(requested)]
    return dict(zip(pairs["label_old"].tolist(), pairs["label_new"].tolist(), strict=True))


def _build_row_keys(frame: pd.DataFrame) -> pd.DataFrame:
    # One blank or decimal turns an integer column into floats, which hash differently.
    numeric = [name for name in frame if is_numeric_column(frame[name]) and not is_date_column(frame[name])]
    hashes = pd.util.hash_pandas_object(frame.astype(dict.fromkeys(numeric, float)), index=False)
    groups = hashes.groupby(hashes, sort=False)
    keys = pd.DataFrame({"hash": hashes, "occurrence": groups.cumcount(), "copy_count": groups.transform("size")})
    return keys.rename_axis("label").reset_index()
