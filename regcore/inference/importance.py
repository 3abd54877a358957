"""Permutation importance of any fit's predictors, on rows of the user's choice."""

import numpy as np
import pandas as pd

from regcore.design import get_column
from regcore.design.expressions.evaluation import evaluate_expression
from regcore.design.variables import convert_to_floats
from regcore.errors import DataError
from regcore.inference.resampling import ProgressCallback
from regcore.linalg.arrays import FloatArray
from regcore.models.base import TargetKind
from regcore.models.common.importance import REPEAT_COUNT, measure_importance
from regcore.models.parameters import SEED
from regcore.models.result import Fit


def compute_permutation_importance(
    fit: Fit, frame: pd.DataFrame, repeat_count: int = 5, seed: int = 0, *, progress: ProgressCallback | None = None
) -> pd.DataFrame:
    """Return, by predictor, how much shuffling it in `frame` raises the mean squared error of `fit`.

    `frame` should hold rows that `fit` has not seen. The columns are the mean `importance` over `repeat_count` shuffles
    from `seed`, and their standard deviation, `spread`. For a target of classes, the error is the Brier score of the
    class that `fitted` predicts. `progress` is called after each predictor.
    """
    model_frame = fit.model_frame
    names = list(model_frame.design.variables)
    target = get_column(frame, fit.spec.target)
    frame = frame[target.notna().to_numpy() & fit.predict(frame)["fitted"].notna().to_numpy()]
    y = _encode_target(fit, frame)
    if len(y) < 2 or not np.isfinite(y).all():
        raise DataError(
            f"frame needs at least 2 complete rows, all with a valid {model_frame.target}. Check its values."
        )

    def predict_shuffled(name: str | None, order: np.ndarray) -> FloatArray:
        shuffled = frame.copy(deep=False)
        if name is not None:
            shuffled[name] = frame[name].array.take(order)
        return np.asarray(fit.predict(shuffled)["fitted"])

    generator = np.random.default_rng(SEED.validate(seed))
    return measure_importance(predict_shuffled, y, names, REPEAT_COUNT.validate(repeat_count), generator, progress)


def _encode_target(fit: Fit, frame: pd.DataFrame) -> FloatArray:
    model_frame = fit.model_frame
    target = frame[fit.spec.target]
    if model_frame.target_expression is not None:
        target = evaluate_expression(
            model_frame.target_expression, {str(name): column for name, column in frame.items()}, len(frame)
        )
    if trials := fit.spec.parameters.get("trials"):
        return convert_to_floats(target) / convert_to_floats(get_column(frame, trials))
    if fit.definition.target_kind in (TargetKind.BINARY, TargetKind.CLASSES):
        positive = fit.summary["positive"]
        return np.asarray((target == positive) | (target.astype(str) == str(positive)), float)
    with np.errstate(all="ignore"):
        return np.log(convert_to_floats(target)) if model_frame.log_target else convert_to_floats(target)
