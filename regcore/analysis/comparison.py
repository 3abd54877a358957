"""Out-of-sample comparison of models on identical rows, in the target's units, against the training mean.

A model is a mapping of keywords for `regcore.fit`. It is refitted on each training set, so that its categories,
scaling, penalty and back-transform do not depend on the test rows.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from regcore import api
from regcore.analysis.class_scores import score_class_probabilities
from regcore.analysis.default_inference import choose_inference, supports_inference_choice
from regcore.analysis.formulas import find_scored_response, write_out_formula
from regcore.analysis.grouping import describe_folds, drop_unlabeled_rows, extract_split_labels
from regcore.analysis.original_scale import predict
from regcore.analysis.tuning import fit
from regcore.classification import auc, confusion
from regcore.crossval import Split, assign_folds, cross_validate, hold_out
from regcore.design import CategoricalVariable, get_column
from regcore.design.formula.parsing import parse_formula
from regcore.design.variables import fit_categorical_variable, fit_numeric_variable, is_numeric_column
from regcore.errors import DataError
from regcore.formatting import format_count
from regcore.limits import LOCAL, Limits
from regcore.linalg.arrays import FloatArray
from regcore.models.base import ModelDefinition
from regcore.models.common.binary import TRIALS
from regcore.models.common.class_fit import MulticlassFit
from regcore.models.common.targets import MAX_CLASS_COUNT
from regcore.models.parameters import Parameter
from regcore.models.registry import DEFAULT_MODEL, get_definition
from regcore.models.result import Fit
from regcore.models.spec import ModelSpec
from regcore.notes import Note
from regcore.scores import compute_scores

BASELINE_NAME = "Mean baseline"

type ModelKeywords = Mapping[str, Any]
type ProgressCallback = Callable[[int, int], object]  # Receives the number of finished fits and the total.


@dataclass(frozen=True, eq=False)
class Comparison:
    """The out-of-sample scores of several models.

    scores: one row for each model, the baseline first. The first column is the primary error: `rmse`, or `brier` for
        a target of classes. `spread` is its standard deviation across folds, and `skill` is the fraction of the
        baseline's squared error that the model removes.
    folds: the primary error by fold and model.
    n: the number of rows scored.
    """

    scores: pd.DataFrame
    folds: pd.DataFrame
    n: int
    notes: tuple[Note, ...]


def compare(
    frame: pd.DataFrame,
    models: Mapping[str, ModelKeywords],
    *,
    folds: int = 5,
    seed: int = 0,
    group: str | None = None,
    time: str | bool | None = None,
    limits: Limits = LOCAL,
    progress: ProgressCallback | None = None,
) -> Comparison:
    """Cross-validate `models`, keyed by display name, on the rows of `frame` that all of them can use.

    `folds` is the number of folds, and `seed` shuffles them. Rows with the same value in the column `group` share a
    fold. With `time`, a column or True for the row order, each fold is predicted from earlier rows only. Both also
    apply to the inner folds that tune a penalty. `limits` bounds each fit, and `progress` is called before each.

    If both `group` and `time` are None, the first model's residuals decide them. `time=False` forces shuffled folds.
    """
    notes = []
    if group is None and time is None:
        group, time = _infer_grouping(frame, models, limits)
        if group or time:
            notes.append(Note("dependent_rows", f"The rows are dependent, so these are {describe_folds(group, time)}."))
    evaluator = _Evaluator(frame, models, group, time, limits, progress)
    splits = assign_folds(len(evaluator.y), folds, seed, **extract_split_labels(evaluator.frame, group, time))
    validation = cross_validate(splits, lambda split: evaluator.evaluate_split(split, len(splits)))
    return evaluator.build_comparison(validation.errors, (*notes, *splits.notes))


def seal(
    frame: pd.DataFrame, share: float = 0.2, *, seed: int = 0, group: str | None = None, time: str | bool | None = None
) -> pd.Index:
    """Return the index labels of a test set with the fraction `share` of the rows of `frame`.

    It consists of rows drawn with `seed`, of whole groups of `group`, or of the latest rows by `time`.
    """
    frame = drop_unlabeled_rows(frame, group, time)
    split = hold_out(len(frame), share, seed, **extract_split_labels(frame, group, time))
    return frame.index[split.test]


def score_test(
    training: pd.DataFrame,
    test: pd.DataFrame,
    models: Mapping[str, ModelKeywords],
    *,
    group: str | None = None,
    time: str | bool | None = None,
    limits: Limits = LOCAL,
    progress: ProgressCallback | None = None,
) -> Comparison:
    """Fit `models` to `training` and score them on `test`. `group`, `time`, `limits` and `progress` are as in `compare`."""
    evaluator = _Evaluator(pd.concat([training, test], ignore_index=True), models, group, time, limits, progress)
    is_test_row = evaluator.frame.index >= len(training)
    if is_test_row.all() or not is_test_row.any():
        raise DataError("The training and test sets each need a row without missing values. Seal another test set.")
    split = Split((np.flatnonzero(~is_test_row), np.flatnonzero(is_test_row)), test_part=1, train_parts=(0,))
    return evaluator.build_comparison(np.array([evaluator.evaluate_split(split, split_count=1)]))


def _infer_grouping(
    frame: pd.DataFrame, models: Mapping[str, ModelKeywords], limits: Limits
) -> tuple[str | None, str | None]:
    """Return the `group` and `time` by which the residuals of the first of `models` on `frame` are dependent."""
    try:
        spec = api.build_spec(frame, **next(iter(models.values()), {}))
    except DataError:  # The comparison reports it.
        return None, None
    if group := spec.parameters.get("cluster") or spec.parameters.get("random_intercept"):
        return group, None
    if not supports_inference_choice(spec):
        name = "logistic" if spec.definition.is_classifier else DEFAULT_MODEL
        spec = ModelSpec(model=name, target=spec.target, terms=spec.terms)
    choice = choose_inference(frame, spec, limits)
    return choice.group, choice.time


class _Evaluator:
    """Accumulates every model's predictions for the test rows of each split, and scores them."""

    def __init__(
        self,
        frame: pd.DataFrame,
        models: Mapping[str, ModelKeywords],
        group: str | None,
        time: str | bool | None,
        limits: Limits,
        progress: ProgressCallback | None,
    ) -> None:
        models = {name: write_out_formula(frame, keywords) for name, keywords in models.items()}
        formulas = {name: parse_formula(item["formula"]) for name, item in models.items() if item.get("formula")}
        responses = {name: find_scored_response(frame, formula) for name, formula in formulas.items()}
        targets = {
            str(responses[name].name) if name in responses else item.get("target") for name, item in models.items()
        }
        for response in responses.values():
            if response.name not in frame:
                frame = frame.assign(**{str(response.name): response.array})
        if len(targets) != 1 or BASELINE_NAME in models:
            raise DataError(f"Give at least one model, all with the same target, and none named “{BASELINE_NAME}”.")
        self._target = str(targets.pop())
        self._models = models
        self._fit_options: dict[str, Any] = {"group": group, "time": time, "limits": limits}
        self._progress = progress
        self._is_classification = all(map(_is_classifier, models.values()))

        inputs = [name for keywords in models.values() for name in _list_input_columns(keywords, frame)]
        self.frame = _select_complete_rows(frame, [self._target, *inputs, group, time])
        self.y = _encode_target(self.frame[self._target], self._is_classification)
        self._dropped_count = len(frame) - len(self.frame)

        self._observed: list[FloatArray] = []  # By split, the (rows,) targets.
        self._predicted: list[FloatArray] = []  # By split, the (1 + models, rows) predictions. Row 0 is the baseline.
        self._errors_by_model: dict[str, str] = {}
        self._unseen_counts: Counter[str] = Counter()
        self._unpredicted_counts: Counter[str] = Counter()

    def evaluate_split(self, split: Split, split_count: int) -> FloatArray:
        """Record the predictions for `split`, one of `split_count`, and return each model's mean squared error."""
        train_rows = split.train
        training = self.frame.iloc[train_rows]
        test = self.frame.iloc[split.test]
        training_mean = self.y[train_rows].mean(axis=0)
        model_count = len(self._models)
        predicted = np.full((1 + model_count, len(test), *self.y.shape[1:]), np.nan)
        predicted[0] = training_mean
        for index, name in enumerate(self._models):
            if self._progress:
                self._progress(len(self._observed) * model_count + index, split_count * model_count)
            if name in self._errors_by_model:
                continue
            try:
                predictions = self._predict_test_rows(name, training, test)
            except DataError as error:
                self._errors_by_model[name] = str(error)
                continue
            is_missing = np.isnan(predictions)
            self._unpredicted_counts[name] += int(is_missing.reshape(len(test), -1).any(axis=1).sum())
            predicted[1 + index] = np.where(is_missing, training_mean, predictions)
        observed = self.y[split.test]
        self._observed.append(observed)
        self._predicted.append(predicted)
        with np.errstate(over="ignore"):
            return np.asarray(((predicted - observed) ** 2).reshape(1 + model_count, -1).sum(axis=1) / len(test))

    def build_comparison(self, mse_by_split: FloatArray, split_notes: Sequence[Note] = ()) -> Comparison:
        """Return the scores of the recorded splits. `mse_by_split` has the shape (splits, 1 + models)."""
        names = pd.Index([BASELINE_NAME, *self._models], name="model")
        y = np.concatenate(self._observed)
        predicted = np.concatenate(self._predicted, axis=1)
        errors = mse_by_split if self._is_classification else np.sqrt(mse_by_split)
        folds = pd.DataFrame(errors, pd.RangeIndex(1, len(errors) + 1), names)
        with np.errstate(over="ignore", invalid="ignore"):
            scores = pd.DataFrame([self._score_model(y, predicted, index) for index in range(len(names))], names)
            if len(folds) > 1:
                scores.insert(1, "spread", folds.std(skipna=False))
        notes = []
        if self._dropped_count:
            rows = format_count(self._dropped_count, "row")
            message = f"Left out {rows} with missing values, so that all models face the same rows."
            notes.append(Note("rows_dropped", message))
        notes += [*split_notes, *self._build_model_notes(scores)]
        return Comparison(scores.replace([np.inf, -np.inf], np.nan), folds, len(y), tuple(notes))

    def _predict_test_rows(self, name: str, training: pd.DataFrame, test: pd.DataFrame) -> FloatArray:
        """Fit the model `name` to `training`, and return its predictions for `test`, NaN where it has none."""
        is_classifier = _is_classifier(self._models[name])
        target = training[self._target]
        if is_classifier and target.nunique() < 2:
            return np.full((len(test), *self.y.shape[1:]), np.nan)
        result = fit(training, **_prepare_keywords(self._models[name], training), **self._fit_options)
        test, imputed_count = _impute_unseen_levels(result, training, test)
        self._unseen_counts[name] += imputed_count
        if isinstance(result, MulticlassFit):
            return self._convert_class_probabilities(result.select_probabilities(result.predict(test)))
        predictions: FloatArray = predict(result, test)["fitted"].to_numpy()
        if trials := self._models[name].get(TRIALS.name):
            return predictions * test[trials].to_numpy(np.float64)
        if is_classifier and not self._is_classification:
            # The other models predict the target's numeric value, so the probability is converted to its expectation.
            predictions = target.min() + predictions * (target.max() - target.min())
        return predictions

    def _convert_class_probabilities(self, probabilities: pd.DataFrame) -> FloatArray:
        """Return the predictions of `y` that `probabilities`, by class of a training set, imply."""
        if not self._is_classification:
            return np.asarray(probabilities.to_numpy() @ probabilities.columns.to_numpy(np.float64))
        variable, _ = fit_categorical_variable(self.frame[self._target])
        table = probabilities.reindex(columns=list(variable.levels), fill_value=0.0).to_numpy()
        return table if self.y.ndim == 2 else table[:, 1]

    def _score_model(self, y: FloatArray, all_predicted: FloatArray, index: int) -> dict[str, float]:
        predicted = all_predicted[index]
        if y.ndim == 2:
            return score_class_probabilities(y, predicted, all_predicted[0])
        scores = compute_scores(y, predicted)
        baseline = compute_scores(y, all_predicted[0])
        skill = 1 - scores.sse / baseline.sse if baseline.sst else np.nan
        if not self._is_classification:
            return {"rmse": scores.rmse, "mae": scores.mae, "skill": skill}
        if np.isnan(predicted).any():
            return {"brier": np.nan}
        # Pooling would rank rows of different folds by their different training means, so AUC is averaged over folds.
        splits = zip(self._observed, self._predicted, strict=True)
        fold_aucs = pd.Series([auc(observed, probabilities[index]) for observed, probabilities in splits])
        return {
            "brier": scores.mse,
            "log_loss": float(-(special.xlogy(y, predicted) + special.xlog1py(1 - y, -predicted)).mean()),
            "auc": float(fold_aucs.mean()),
            "accuracy": float(confusion(y, predicted).accuracy),
            "skill": skill,
        }

    def _build_model_notes(self, scores: pd.DataFrame) -> list[Note]:
        notes = [Note("failed", f"{name} has no score. {error}") for name, error in self._errors_by_model.items()]
        scored_names = [name for name in self._models if name not in self._errors_by_model]
        if unseen_count := max((self._unseen_counts[name] for name in scored_names), default=0):
            rows = format_count(unseen_count, "row")
            message = f"In {rows}, a category was new to the model, and its commonest stood in."
            notes.append(Note("unseen_category", message))
        for name in scored_names:
            if self._unpredicted_counts[name]:
                rows = format_count(self._unpredicted_counts[name], "row")
                notes.append(Note("no_prediction", f"{name} had no prediction for {rows}, so the baseline's stood in."))
        reason = (
            "was certain and wrong, so its log loss" if self._is_classification else "was wildly wrong, so its error"
        )
        for name in scores.index[np.isinf(scores).any(axis=1)]:
            notes.append(Note("infinite_error", f"{name} {reason} is too large to write down."))
        return notes


def _find_definition(keywords: ModelKeywords) -> ModelDefinition | None:
    try:
        return get_definition(keywords.get("model", DEFAULT_MODEL))
    except DataError:  # Fitting reports an unknown model in a note, and the other models are still scored.
        return None


def _is_classifier(keywords: ModelKeywords) -> bool:
    definition = _find_definition(keywords)
    return definition is not None and definition.is_classifier and not keywords.get(TRIALS.name)


def _list_parameters(keywords: ModelKeywords) -> tuple[Parameter, ...]:
    definition = _find_definition(keywords)
    return definition.parameters if definition else ()


def _list_input_columns(keywords: ModelKeywords, frame: pd.DataFrame) -> list[object]:
    """Return the predictors in `keywords`, and the columns of the parameters that affect a score."""
    formula = keywords.get("formula")
    names: list[object] = [*(parse_formula(formula).columns if formula else keywords.get("predictors", frame.columns))]
    for parameter in _list_parameters(keywords):
        if parameter.affects_scores and keywords.get(parameter.name) is not None:
            names += parameter.list_columns(parameter.validate(keywords[parameter.name]))
    return names


def _select_complete_rows(frame: pd.DataFrame, names: Sequence[object]) -> pd.DataFrame:
    columns = {name: get_column(frame, name) for name in dict.fromkeys(names) if isinstance(name, str)}
    complete = pd.DataFrame(columns, copy=False).dropna()
    if complete.empty:
        raise DataError("No row has a value in every column that these models use. Leave out the emptiest.")
    return complete


def _encode_target(target: pd.Series, is_classification: bool) -> FloatArray:
    if is_numeric_column(target) and not is_classification:
        return fit_numeric_variable(target, logged=False)[1]
    variable, codes = fit_categorical_variable(target)
    if is_classification and 2 < len(variable.levels) <= MAX_CLASS_COUNT:
        return np.eye(len(variable.levels))[codes.astype(np.intp)]
    if len(variable.levels) != 2:
        raise DataError(
            f"{target.name} must hold numbers, or classes that every model can predict. Choose another target."
        )
    return codes


def _prepare_keywords(keywords: ModelKeywords, training: pd.DataFrame) -> dict[str, Any]:
    """Return `keywords` without the parameters that affect no score, and without baselines absent from `training`."""
    ignored = {parameter.name for parameter in _list_parameters(keywords) if not parameter.affects_scores}
    if keywords.get("covariance") == "CR2":  # It is invalid without the cluster column, which affects no score.
        ignored.add("covariance")
    adapted = {name: value for name, value in keywords.items() if name not in ignored}
    adapted["baseline"] = {
        name: level
        for name, level in (keywords.get("baseline") or {}).items()
        if str(level) in map(str, get_column(training, name).unique())
    }
    return adapted


def _impute_unseen_levels(result: Fit, training: pd.DataFrame, test: pd.DataFrame) -> tuple[pd.DataFrame, int]:
    """Return `test` with each level unknown to `result` replaced by the mode in `training`, and the rows changed."""
    is_imputed = np.zeros(len(test), bool)
    for name, variable in result.model_frame.design.variables.items():
        if not isinstance(variable, CategoricalVariable):
            continue
        is_unseen = np.isnan(variable.encode_column(test[name]))
        if is_unseen.any():
            test = test.copy(deep=False)
            test[name] = test[name].mask(is_unseen, training[name].mode()[0])
            is_imputed |= is_unseen
    return test, int(is_imputed.sum())
