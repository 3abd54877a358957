"""An exponential curve with given parameters, and the simpler models that a fitted one is compared with."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd

from regcore.api import fit
from regcore.formatting import format_count
from regcore.linalg.arrays import FloatArray
from regcore.models.result import Fit
from regcore.notes import Note


class Candidate(StrEnum):
    """The compared models. Each value is a display name."""

    EXPONENTIAL = "Exponential"
    LINE = "Line"
    POLYNOMIAL = "Polynomial"
    LOG_LINE = "Line on log y"


@dataclass(frozen=True)
class ExponentialCurve:
    """y = `amplitude`·exp(−`rate`·(x − `origin`)) + `asymptote`."""

    amplitude: float
    rate: float
    asymptote: float = 0.0
    origin: float = 0.0

    def __call__(self, x: FloatArray) -> FloatArray:
        return self.amplitude * np.exp(-self.rate * (x - self.origin)) + self.asymptote

    @property
    def half_life(self) -> float:
        """The time in which the distance to the asymptote halves. For growth it is minus the doubling time."""
        return math.log(2) / self.rate if self.rate else np.nan

    def to_terms(self, offset: bool) -> dict[str, float]:
        """Return the parameters under the exponential model's term names. C is included only with `offset`."""
        terms = {"A": self.amplitude, "k": self.rate}
        if offset:
            terms["C"] = self.asymptote
        return terms


@dataclass(frozen=True)
class CandidateFits:
    """`fits` of the same rows on one `predictor`. `notes` explain any fit that is missing or unreliable."""

    predictor: str
    fits: Mapping[Candidate, Fit]
    notes: tuple[Note, ...]

    def predict(self, x: FloatArray) -> dict[Candidate, FloatArray]:
        """Return each model's predictions at `x` on the target's scale. A prediction that overflows is NaN."""
        frame = pd.DataFrame({self.predictor: x})
        predictions = {name: result.predict(frame)["fitted"].to_numpy() for name, result in self.fits.items()}
        if Candidate.LOG_LINE in predictions:
            with np.errstate(over="ignore"):
                backtransformed = np.exp(predictions[Candidate.LOG_LINE])
            predictions[Candidate.LOG_LINE] = np.where(np.isfinite(backtransformed), backtransformed, np.nan)
        return predictions


def fit_candidates(
    frame: pd.DataFrame, target: str, predictor: str, *, degree: int = 3, offset: bool = True
) -> CandidateFits:
    """Fit each `Candidate` to the `target` and `predictor` columns of `frame`.

    `degree` is the polynomial's, and `offset` gives the exponential its C. The log line needs a positive target.
    """
    fits = {
        Candidate.EXPONENTIAL: fit(frame, target, [predictor], "exponential", offset=offset),
        Candidate.LINE: fit(frame, target, [predictor]),
        Candidate.POLYNOMIAL: fit(frame, target, [predictor], degree=degree),
    }
    notes = list(fits[Candidate.EXPONENTIAL].notes)
    notes += [note for note in fits[Candidate.POLYNOMIAL].notes if note.kind == "aliased"]
    nonpositive_count = int((fits[Candidate.LINE].model_frame.y <= 0).sum())
    if nonpositive_count:  # Dropping those rows would evaluate this model on different data from the others.
        message = (
            f"There is no line on log y: {target} is zero or negative in {format_count(nonpositive_count, 'row')}."
        )
        notes.append(Note("no_logarithm", message))
    else:
        fits[Candidate.LOG_LINE] = fit(frame, target, [predictor], log=[target])
    return CandidateFits(predictor, fits, tuple(notes))
