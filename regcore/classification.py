"""Metrics for predicted `probabilities` (n,) against binary labels `y` (n,). A rate with denominator 0 is NaN."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from regcore.errors import DataError
from regcore.linalg.arrays import FloatArray, IntArray


@dataclass(frozen=True)
class Confusion:
    """Counts at each of `thresholds`. A row is predicted positive if its probability is at least the threshold."""

    thresholds: FloatArray
    true_positives: IntArray
    false_positives: IntArray
    false_negatives: IntArray
    true_negatives: IntArray

    @property
    def precision(self) -> FloatArray:
        return _compute_rate(self.true_positives, self.false_positives)

    @property
    def recall(self) -> FloatArray:
        return _compute_rate(self.true_positives, self.false_negatives)

    @property
    def false_positive_rate(self) -> FloatArray:
        return _compute_rate(self.false_positives, self.true_negatives)

    @property
    def accuracy(self) -> FloatArray:
        return _compute_rate(self.true_positives + self.true_negatives, self.false_positives + self.false_negatives)


@dataclass(frozen=True)
class Calibration:
    """By bin: the row count, the mean `predicted` probability, and the `observed` rate with its 95% Wilson interval."""

    edges: FloatArray
    counts: IntArray
    predicted: FloatArray
    observed: FloatArray
    conf_low: FloatArray
    conf_high: FloatArray


def confusion(y: ArrayLike, probabilities: ArrayLike, thresholds: ArrayLike = 0.5) -> Confusion:
    """Return the confusion counts of `probabilities` against `y`, in the shape of `thresholds`."""
    y, probabilities = _validate_inputs(y, probabilities)
    thresholds = np.asarray(thresholds, np.float64)
    positives = np.sort(probabilities[y == 1])
    negatives = np.sort(probabilities[y == 0])
    false_negatives = positives.searchsorted(thresholds)
    true_negatives = negatives.searchsorted(thresholds)
    return Confusion(
        thresholds=thresholds,
        true_positives=len(positives) - false_negatives,
        false_positives=len(negatives) - true_negatives,
        false_negatives=false_negatives,
        true_negatives=true_negatives,
    )


def roc(y: ArrayLike, probabilities: ArrayLike) -> Confusion:
    """Return the counts against `y` at each distinct value of `probabilities`, in descending order.

    The result's `recall` against its `false_positive_rate` runs from (0, 0) to (1, 1).
    """
    return confusion(y, probabilities, np.append(np.inf, np.unique(probabilities)[::-1]))


def auc(y: ArrayLike, probabilities: ArrayLike) -> float:
    """Return the area under the ROC curve of `probabilities`, with ties counted as half. NaN if `y` has one class."""
    curve = roc(y, probabilities)
    return float(np.trapezoid(curve.recall, curve.false_positive_rate))


def cross_entropy(y: ArrayLike, log_odds: ArrayLike) -> FloatArray:
    """Return each row's −log(probability of its label in `y`). The mean over rows is half the mean deviance.

    Taking `log_odds` keeps the result accurate where a probability rounds to 1. They may be (m, n), for m models.
    """
    return np.asarray(-special.log_expit(np.where(y, 1.0, -1.0) * np.asarray(log_odds)))


def calibration(y: ArrayLike, probabilities: ArrayLike, bins: int = 10, *, equal_counts: bool = False) -> Calibration:
    """Compare `probabilities` with `y` in `bins` bins of equal width or, with `equal_counts`, equal row count.

    A bin includes its lower edge, and the last also its upper.
    """
    y, probabilities = _validate_inputs(y, probabilities)
    if bins < 1:
        raise DataError(f"bins is {bins}. Use 1 or more.")
    edges = np.arange(bins + 1) / bins
    if equal_counts:
        edges = np.quantile(probabilities, edges)
    bin_indices = edges[1:-1].searchsorted(probabilities, side="right")
    counts = np.bincount(bin_indices, minlength=bins)
    denominators = np.where(counts > 0, counts, np.nan)
    predicted = np.bincount(bin_indices, probabilities, bins) / denominators
    observed = np.bincount(bin_indices, y, bins) / denominators
    return Calibration(edges, counts, predicted, observed, *_compute_wilson_interval(observed, denominators))


def _compute_wilson_interval(rates: FloatArray, counts: FloatArray) -> tuple[FloatArray, FloatArray]:
    z = special.ndtri(0.975)
    center = (counts * rates + z**2 / 2) / (counts + z**2)
    margin = z * np.sqrt(counts * rates * (1 - rates) + z**2 / 4) / (counts + z**2)
    # At a rate of 0 or 1, rounding could put a bound outside [0, 1] or on the wrong side of the rate.
    return (center - margin).clip(0, rates), (center + margin).clip(rates, 1)


def _validate_inputs(y: ArrayLike, probabilities: ArrayLike) -> tuple[FloatArray, FloatArray]:
    y = np.asarray(y)
    probabilities = np.asarray(probabilities, np.float64)
    if not len(y) or y.shape != probabilities.shape or not ((y == 0) | (y == 1)).all():
        raise DataError("Give one class, 0 or 1, for each probability, and at least one row.")
    if not ((probabilities >= 0) & (probabilities <= 1)).all():
        raise DataError("Every probability must be from 0 to 1. Leave out the rows that have no prediction.")
    return y.astype(np.float64), probabilities


def _compute_rate(count: IntArray, complement_count: IntArray) -> FloatArray:
    total = count + complement_count
    return np.asarray(count / np.where(total > 0, total, np.nan))
