"""The visitor's own table. It is stored in their session only: never in a URL or a shared cache."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

UPLOAD_SESSION_KEY = "upload"


@dataclass(frozen=True, eq=False)
class Upload:
    """A table with its file `name`. `digest` changes whenever `frame` does.

    source: the table, or a function that returns it. A function lets the server free the table between runs.
    """

    name: str
    source: pd.DataFrame | Callable[[], pd.DataFrame]
    digest: str

    @property
    def frame(self) -> pd.DataFrame:
        return self.source if isinstance(self.source, pd.DataFrame) else self.source()
