"""The scores of predicted probabilities for a target with three or more classes."""

import numpy as np
from scipy import special

from regcore.linalg.arrays import FloatArray


def score_class_probabilities(indicators: FloatArray, predicted: FloatArray, baseline: FloatArray) -> dict[str, float]:
    """Score the (rows, classes) probabilities `predicted` against the one-hot `indicators`, with skill over `baseline`.

    The Brier score sums the squared errors over the classes, so it runs from 0 to 2.
    """
    if np.isnan(predicted).any():
        return {"brier": np.nan}
    brier, baseline_brier = (float(((table - indicators) ** 2).sum(axis=1).mean()) for table in (predicted, baseline))
    return {
        "brier": brier,
        "log_loss": float(-special.xlogy(indicators, predicted).sum(axis=1).mean()),
        "accuracy": float((predicted.argmax(axis=1) == indicators.argmax(axis=1)).mean()),
        "skill": 1 - brier / baseline_brier if baseline_brier else np.nan,
    }
