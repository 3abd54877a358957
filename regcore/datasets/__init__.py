"""Small real data sets, with their units and credit. Their own license terms are in catalog.toml."""

from functools import cache
from pathlib import Path

import msgspec
import pandas as pd

from regcore.errors import DataError
from regcore.examples import Dataset
from regcore.formatting import format_list

_DATA_DIRECTORY = Path(__file__).parent


class _CatalogEntry(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """One table of catalog.toml. The fields are those of `Dataset`."""

    title: str
    target: str
    predictors: tuple[str, ...]
    units: dict[str, str] = {}
    about: str
    source: str
    license: str
    split_by: str | None = None


_CATALOG = msgspec.toml.decode((_DATA_DIRECTORY / "catalog.toml").read_bytes(), type=dict[str, _CatalogEntry])

TITLES: dict[str, str] = {name: entry.title for name, entry in _CATALOG.items()}


def load(name: str) -> Dataset:
    """Return the data set `name`, which is a key of `TITLES`."""
    if name not in _CATALOG:
        raise DataError(f"There is no data set named {name!r}. Choose from {format_list(_CATALOG, len(_CATALOG))}.")
    # With copy-on-write, a shallow copy protects the cached frame from the caller's edits.
    return Dataset(frame=_read_frame(name).copy(deep=False), **msgspec.structs.asdict(_CATALOG[name]))


@cache
def _read_frame(name: str) -> pd.DataFrame:
    frame = pd.read_csv(_DATA_DIRECTORY / f"{name}.csv")
    return frame.assign(date=pd.to_datetime(frame["date"])) if "date" in frame else frame
