"""Edits: pure functions from one `AnalysisSpec` to the next, for `Project.update_spec`.

Apart from `increment_test_open_count`, each is idempotent, so a callback that a double click repeats is harmless.
"""

from collections.abc import Iterable, Mapping
from copy import replace
from typing import Any

from regcore.analysis.default_inference import supports_inference_choice
from regcore.models.spec import ModelSpec
from regcore.project.choices import ModelChoices
from regcore.project.immutable import freeze_value
from regcore.project.sources import FileSource
from regcore.project.spec import MAX_KEPT_MODELS, AnalysisSpec, SplitSpec


def reset_analysis(spec: AnalysisSpec) -> AnalysisSpec:
    """Return the default analysis of the source of `spec`."""
    return AnalysisSpec(source=spec.source)


def set_overrides(spec: AnalysisSpec, overrides: Mapping[str, Any]) -> AnalysisSpec:
    """Return `spec` with its file read by `overrides`. Another sheet is another table, so it resets the analysis."""
    if not isinstance(spec.source, FileSource):
        return spec
    source = spec.source.with_overrides(overrides)
    if source.read_options.sheet != spec.source.read_options.sheet:
        return AnalysisSpec(source=source)
    return replace(spec, source=source)


def exclude_rows(spec: AnalysisSpec, rows: Iterable[int]) -> AnalysisSpec:
    """Return `spec` with the index labels `rows` excluded."""
    return replace(spec, excluded_rows=spec.excluded_rows.union(rows))


def restore_rows(spec: AnalysisSpec, rows: Iterable[int]) -> AnalysisSpec:
    """Return `spec` with the index labels `rows` no longer excluded."""
    return replace(spec, excluded_rows=spec.excluded_rows.difference(rows))


def update_model(spec: AnalysisSpec, current: ModelSpec, changes: Mapping[str, Any]) -> AnalysisSpec:
    """Return `spec` with `changes`, keywords of `regcore.fit`, applied to its resolved model `current`."""
    if "lags" in changes and current.parameters.get("covariance") == "HAC":
        changes = {"covariance": "HAC", **changes}  # HAC may be the automatic choice, which this edit ends.
    if "cluster" in changes and current.parameters.get("covariance") == "CR2":
        # CR2 may be the automatic choice, which this edit ends, and it is invalid without a cluster.
        changes = {"covariance": "CR2" if changes["cluster"] else "classical", **changes}
    return replace(spec, current_model=spec.current_model.apply_changes(current.definition, changes))


def reset_inference(spec: AnalysisSpec, current: ModelSpec) -> AnalysisSpec:
    """Return `spec` with the standard errors of its resolved model `current` chosen from the data."""
    return replace(spec, current_model=spec.current_model.reset_inference(current.model))


def replace_target(spec: AnalysisSpec, current: ModelSpec, target: str) -> AnalysisSpec:
    """Return `spec` with `target` in place of the target of its resolved model `current`."""
    return replace(spec, current_model=spec.current_model.replace_target(current.target, target))


def apply_remedy(spec: AnalysisSpec, current: ModelSpec, changes: Mapping[str, Any]) -> AnalysisSpec:
    """Apply `changes` to `spec` as `update_model` does, and keep `current` so that the two can be compared."""
    return update_model(keep_model(spec, current), current, changes)


def set_current_model(spec: AnalysisSpec, model: ModelSpec) -> AnalysisSpec:
    """Return `spec` with `model` as its current model, standard errors included."""
    choices = ModelChoices.from_model(model)
    if supports_inference_choice(model) and not choices.get_inference_keywords(model.model):
        choices = choices.apply_changes(model.definition, {"covariance": "classical"})
    return replace(spec, current_model=choices)


def pin_model(spec: AnalysisSpec, model: ModelSpec) -> AnalysisSpec:
    """Return `spec` with the target, predictors and type of `model`, so that they no longer follow the default."""
    choices = replace(spec.current_model, target=model.target, model=model.model, predictors=model.terms.predictors)
    return replace(spec, current_model=choices)


def can_keep_model(spec: AnalysisSpec, model: ModelSpec) -> bool:
    """Return whether `model` is not yet kept in `spec`, and there is capacity for it."""
    return model not in spec.kept_models and len(spec.kept_models) < MAX_KEPT_MODELS


def keep_model(spec: AnalysisSpec, model: ModelSpec) -> AnalysisSpec:
    """Return `spec` with `model` appended to its kept models, if `can_keep_model`."""
    if not can_keep_model(spec, model):
        return spec
    return replace(spec, kept_models=(*spec.kept_models, model))


def remove_kept_model(spec: AnalysisSpec, model: ModelSpec) -> AnalysisSpec:
    """Return `spec` without `model` among its kept models."""
    return replace(spec, kept_models=tuple(kept for kept in spec.kept_models if kept != model))


def set_alternative_models(spec: AnalysisSpec, names: Iterable[str]) -> AnalysisSpec:
    """Return `spec` with the models `names` as its alternatives."""
    return replace(spec, alternative_models=tuple(names))


def update_split(spec: AnalysisSpec, **changes: Any) -> AnalysisSpec:
    """Return `spec` with `changes` to the fields of its `SplitSpec`."""
    return replace(spec, split=replace(spec.split, **changes))


def set_sealed(spec: AnalysisSpec, is_sealed: bool, split: SplitSpec) -> AnalysisSpec:
    """Return `spec` with `is_sealed`, and with the grouping of its resolved `split` fixed for the test set."""
    return update_split(spec, is_sealed=is_sealed, group=split.group, time=split.time)


def increment_test_open_count(spec: AnalysisSpec) -> AnalysisSpec:
    """Return `spec` with one more opening of the test set recorded."""
    return replace(spec, test_open_count=spec.test_open_count + 1)


def update_diagnostics(spec: AnalysisSpec, **changes: Any) -> AnalysisSpec:
    """Return `spec` with `changes` to the fields of its `DiagnosticsSpec`."""
    return replace(spec, diagnostics=replace(spec.diagnostics, **changes))


def update_inference(spec: AnalysisSpec, **changes: Any) -> AnalysisSpec:
    """Return `spec` with `changes` to the fields of its `InferenceSpec`."""
    return replace(spec, inference=replace(spec.inference, **freeze_value(changes)))


def update_plots(spec: AnalysisSpec, **changes: Any) -> AnalysisSpec:
    """Return `spec` with `changes` to the fields of its `PlotSpec`."""
    return replace(spec, plots=replace(spec.plots, **freeze_value(changes)))


def update_prediction(spec: AnalysisSpec, **changes: Any) -> AnalysisSpec:
    """Return `spec` with `changes` to the fields of its `PredictionSpec`."""
    return replace(spec, prediction=replace(spec.prediction, **changes))


def set_typed_value(spec: AnalysisSpec, predictor: str, value: object) -> AnalysisSpec:
    """Return `spec` with `value`, a number, a category or a date, typed for `predictor`. None removes the entry."""
    values = dict(spec.prediction.typed_values)
    if value is None:
        values.pop(predictor, None)
    elif isinstance(value, int | float):
        values[predictor] = float(value)
    else:
        values[predictor] = str(value)
    return update_prediction(spec, typed_values=frozendict(values))


def set_prediction_overrides(spec: AnalysisSpec, overrides: Mapping[str, Any]) -> AnalysisSpec:
    """Return `spec` with its file of rows to predict read by `overrides`."""
    if spec.prediction.file is None:
        return spec
    return update_prediction(spec, file=spec.prediction.file.with_overrides(overrides))
