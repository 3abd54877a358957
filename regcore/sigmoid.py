"""A logistic curve in one predictor: P = 1/(1 + exp(−z)), where the log-odds z are linear in x."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from regcore.classification import cross_entropy
from regcore.linalg.arrays import FloatArray
from regcore.line import Line
from regcore.models.result import Fit


@dataclass(frozen=True)
class Sigmoid:
    """Maps x to the probability whose log-odds are `log_odds(x)`."""

    log_odds: Line

    def __call__(self, x: FloatArray) -> FloatArray:
        return np.asarray(special.expit(self.log_odds(x)))

    def invert(self, probability: float) -> float:
        """Return the x at which the curve equals `probability`, or NaN if the curve is constant."""
        line = self.log_odds
        return line.pivot + (float(special.logit(probability)) - line.height) / (line.slope or np.nan)

    def compute_losses(self, x: FloatArray, y: FloatArray) -> FloatArray:
        """Return each row's cross-entropy, for predictor values `x` and binary labels `y`."""
        return cross_entropy(y, self.log_odds(x))

    def scale_log_odds(self, factor: float) -> Sigmoid:
        """Return the curve with its log-odds multiplied by `factor`, which preserves the ranking if positive."""
        line = self.log_odds
        return Sigmoid(Line(factor * line.slope, factor * line.height, line.pivot))


def centered_at(midpoint: float, steepness: float) -> Sigmoid:
    """Return the curve with log-odds `steepness`·(x − `midpoint`)."""
    return Sigmoid(Line(steepness, 0.0, midpoint))


def sigmoid_of(fit: Fit) -> Sigmoid:
    """Return the curve of a logistic `fit` with one numeric predictor.

    The line is pivoted at the predictor's mean, so that a large offset causes no cancellation.
    """
    ((predictor, x),) = fit.model_frame.values.items()
    pivot = float(x.mean())
    height = fit.predict(pd.DataFrame({predictor: [pivot]}))["log_odds"].item()
    return Sigmoid(Line(float(fit.terms["estimate"].iloc[-1]), height, pivot))


def compute_mean_cross_entropy(fit: Fit) -> float:
    """Return the mean cross-entropy of a logistic `fit` on its training rows."""
    return float(fit.summary["deviance"] / (2 * fit.summary["n"]))
