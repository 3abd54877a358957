"""Keeps the scores of an opened test set in step with the names that their models have now."""

from dataclasses import replace

from regcore.formatting import format_list
from regcore.notes import Note
from regcore.project.evaluation import ComparisonResult, ComparisonSpec


def relabel_result(result: ComparisonResult, current: ComparisonSpec) -> ComparisonResult:
    """Return `result` with each model named as in `current`, or marked as earlier if `current` lacks it."""
    if result.spec.models == current.models:
        return result
    current_names = {model: name for name, model in current.models.items()}
    names: dict[str, str] = {}
    for name, model in result.spec.models.items():
        names[name] = current_names.pop(model, f"{name.removesuffix(' (current)')} (earlier)")
    comparison = result.comparison
    notes = comparison.notes
    if current_names:
        untested = format_list(current_names.values())
        notes += (Note("not_tested", f"Chosen after the test set was opened, and so without a score: {untested}."),)
    comparison = replace(
        comparison,
        scores=comparison.scores.rename(index=names),
        folds=comparison.folds.rename(columns=names),
        notes=notes,
    )
    models = {names[name]: model for name, model in result.spec.models.items()}
    return replace(result, spec=replace(result.spec, models=models), comparison=comparison)
