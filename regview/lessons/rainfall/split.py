"""The training and test rows on which all methods are compared."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from regcore import crossval
from regcore.amounts import AmountModels, fit_amounts
from regcore.design.variables import convert_to_floats, is_date_column
from regcore.formatting import format_count
from regcore.linalg.arrays import FloatArray
from regview.lessons.rainfall.methods import get_wording
from regview.lessons.sample import Sample

TEST_FRACTION = 0.3


def find_time_column(sample: Sample) -> str | None:
    """Return the first date column of `sample` that is complete and not constant."""
    for name, column in sample.dataset.frame.items():
        if is_date_column(column) and sample.frame[name].notna().all() and sample.frame[name].nunique() > 1:
            return name
    return None


@dataclass(frozen=True, eq=False)
class EvaluationSplit:
    """With `holds_out`, the test rows are the latest or, without dates, chosen by `seed`. Otherwise they are all rows."""

    sample: Sample
    holds_out: bool
    seed: int = 0

    @cached_property
    def time_column(self) -> str | None:
        return find_time_column(self.sample)

    @cached_property
    def _frames(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        frame = self.sample.frame
        if not self.holds_out:
            return frame, frame
        times = frame[self.time_column] if self.time_column else None
        split = crossval.hold_out(len(frame), TEST_FRACTION, self.seed, times=times)
        return frame.iloc[split.train], frame.iloc[split.test]

    @property
    def train_frame(self) -> pd.DataFrame:
        return self._frames[0]

    @property
    def test_frame(self) -> pd.DataFrame:
        return self._frames[1]

    @cached_property
    def test_y(self) -> FloatArray:
        return convert_to_floats(self.test_frame[self.sample.target])

    @cached_property
    def description(self) -> str:
        training_rows = format_count(len(self.train_frame), get_wording(self.sample).row)
        if not self.holds_out:
            return f"Fitted to all {training_rows} and judged on the same ones."
        if self.time_column:
            return f"Fitted to the first {training_rows} and judged on the last {len(self.test_y)}."
        return f"Fitted to {training_rows} and judged on {len(self.test_y)} held out at random."

    def fit_models(self, power: float) -> AmountModels:
        """Fit every method to the training rows, with Tweedie variance `power`."""
        return fit_amounts(self.train_frame, self.sample.target, self.sample.predictors, power)
