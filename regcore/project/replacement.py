"""Transfers an analysis to another version of its table, with a note on each choice that no longer applies."""

from collections.abc import Iterator, Mapping
from copy import replace
from itertools import product
from typing import Any

from regcore.errors import DataError
from regcore.formatting import format_count, format_list
from regcore.models.spec import ModelSpec
from regcore.notes import Note
from regcore.project import edits
from regcore.project.choices import ModelChoices
from regcore.project.data import DataFile, DataTable
from regcore.project.results import Analysis
from regcore.project.row_matching import match_rows
from regcore.project.spec import AnalysisSpec
from regcore.reading.options import COLUMN_KEYWORDS

_LINE_KEYWORDS = ("skip_rows", "keep_rows")
_LAYOUT_KEYWORDS = ("sheet", "encoding", "separator", "header_row", "quotes")


def transfer_overrides(old_file: DataFile, new_file: DataFile) -> tuple[DataFile, list[Note]]:
    """Return `new_file` with the overrides of `old_file` that suit it, and a note on the others.

    Its own overrides take precedence. Raises `DataError` if no reading of it gives a table.
    """
    old_overrides = old_file.source.overrides
    old_columns = set(old_file.table.frame) if old_file.table else set()
    best_file = new_file
    best_count = -1
    for file in _generate_readings(old_overrides, new_file):
        shared_count = len(old_columns.intersection(file.table.frame)) if file.table else -1
        if shared_count > best_count:
            best_file = file
            best_count = shared_count
        if best_count == len(old_columns):
            break
    if best_file.table is None:
        raise DataError(str(best_file.parse_result))
    best_file = _transfer_line_overrides(old_file, best_file)
    overrides = best_file.source.overrides
    dropped = [
        f"{keyword}={value!r}"
        for keyword, value in old_overrides.items()
        if keyword not in overrides or (isinstance(value, list | dict) and len(overrides[keyword]) < len(value))
    ]
    message = f"These reading overrides no longer apply in full: {format_list(dropped)}. Check them under Reading."
    return best_file, [Note("overrides_dropped", message)] if dropped else []


def transfer_spec(spec: AnalysisSpec, old: Analysis, file: DataFile) -> tuple[AnalysisSpec, list[Note]]:
    """Return `spec`, which resolves to `old`, as an analysis of `file`, with notes on what no longer applies.

    Raises `DataError` if `file` is unreadable or has no possible target.
    """
    table = file.table
    if table is None:
        raise DataError(str(file.parse_result))
    spec = replace(spec, source=file.source)
    notes: list[Note] = []
    for transfer in (_transfer_current_model, _transfer_kept_models, _transfer_exclusions, _transfer_split):
        spec, step_notes = transfer(spec, old, table)
        notes += step_notes
    return spec, notes


def _generate_readings(old_overrides: Mapping[str, Any], file: DataFile) -> Iterator[DataFile]:
    """Yield readings of `file` with ever fewer of `old_overrides`. Line numbers are never among them."""
    own_overrides = file.source.overrides
    inherited = _drop_keywords(old_overrides, *_LINE_KEYWORDS)
    if "encoding" in inherited and not file.content.isascii() and _is_utf8(file.content):
        del inherited["encoding"]  # A code page decodes any bytes, so it would garble the text without an error.
    attempted = []
    for omitted_layout, omitted_columns in product([(), _LAYOUT_KEYWORDS[1:], _LAYOUT_KEYWORDS], [(), COLUMN_KEYWORDS]):
        overrides = _drop_keywords(inherited, *omitted_layout, *omitted_columns) | own_overrides
        if overrides in attempted:
            continue
        attempted.append(overrides)
        reading = file.with_overrides(overrides)
        if omitted_columns and reading.table:
            yield reading.with_overrides(_select_column_overrides(inherited, reading.table) | overrides)
        yield reading


def _is_utf8(content: bytes) -> bool:
    try:
        content.decode()
    except UnicodeDecodeError:
        return False
    return True


def _drop_keywords(overrides: Mapping[str, Any], *keywords: str) -> dict[str, Any]:
    return {keyword: value for keyword, value in overrides.items() if keyword not in keywords}


def _select_column_overrides(overrides: Mapping[str, Any], table: DataTable) -> dict[str, Any]:
    selected: dict[str, Any] = {}
    for keyword in overrides.keys() & COLUMN_KEYWORDS:
        value = overrides[keyword]
        names = [name for name in value if name in table.frame]
        selected[keyword] = {name: value[name] for name in names} if isinstance(value, dict) else names
    return selected


def _transfer_line_overrides(old_file: DataFile, file: DataFile) -> DataFile:
    """Return `file` with the skipped and kept lines of `old_file` that hold the same values in both."""
    old_overrides = old_file.source.overrides
    if not old_overrides.keys() & _LINE_KEYWORDS:
        return file
    overrides = file.source.overrides
    kept_lines = old_overrides.get("keep_rows", [])
    old_table = old_file.with_overrides(_drop_keywords(old_overrides, "skip_rows")).table
    new_table = file.with_overrides({"keep_rows": kept_lines} | overrides).table
    if old_table is None or new_table is None:
        return file
    skipped = match_rows(old_table.frame, new_table.frame, old_overrides.get("skip_rows", []))
    kept = match_rows(old_table.frame, new_table.frame, kept_lines)
    lines = {"skip_rows": sorted(skipped.values()), "keep_rows": [line for line in kept if kept[line] == line]}
    result = file.with_overrides(lines | overrides)
    return result if result.table else file


def _transfer_current_model(spec: AnalysisSpec, old: Analysis, table: DataTable) -> tuple[AnalysisSpec, list[Note]]:
    old_model = spec.current_model.resolve_model(old.table)  # Without the automatic inference, which follows the data.
    spec = replace(spec, current_model=_drop_absent_baselines(spec.current_model, table))
    if spec.current_model.resolve_model(table) != old_model:
        spec = edits.pin_model(spec, old.model)
    model = spec.current_model.resolve_model(table)
    messages = []
    if model.target != old.target:
        spec = edits.replace_target(spec, old.model, model.target)
        messages.append(f"{old.target} is absent or cannot be a target in this file, so the target is {model.target}.")
    elif model.model != old.model.model:
        messages.append(
            f"{old.model.definition.title} does not suit the new values of {model.target}, "
            f"so the model is now {model.definition.title}."
        )
    if absent := [name for name in old.model.terms.predictors if name not in table.frame]:
        messages.append(f"No longer in the file, and so not in the model: {format_list(absent)}.")
    for name in model.terms.predictors:
        is_numeric = name in table.numeric_columns
        if is_numeric != (name in old.table.numeric_columns):
            messages.append(f"{name} is now read as {'numbers' if is_numeric else 'categories'}.")
    keywords = model.to_keywords()
    changed = [name for name, value in old_model.to_keywords().items() if keywords.get(name) != value]
    if options := [name for name in changed if name not in ("target", "predictors", "model")]:
        messages.append(f"These options of the model no longer apply in full: {format_list(options)}.")
    if added := [name for name in table.frame if name not in old.table.frame and name != model.target]:
        messages.append(f"New in the file, and not in the model: {format_list(added)}.")
    return spec, [Note("model_changed", message) for message in messages]


def _drop_absent_baselines(choices: ModelChoices, table: DataTable) -> ModelChoices:
    baseline = {
        name: level
        for name, level in choices.baseline.items()
        if name in table.frame and str(level) in map(str, table.frame[name].unique())
    }
    return replace(choices, baseline=frozendict(baseline))


def _transfer_kept_models(spec: AnalysisSpec, old: Analysis, table: DataTable) -> tuple[AnalysisSpec, list[Note]]:
    def is_applicable(model: ModelSpec) -> bool:
        choices = ModelChoices.from_model(model)
        return _drop_absent_baselines(choices, table).resolve_model(table) == choices.resolve_model(old.table)

    kept_models = tuple(filter(is_applicable, spec.kept_models))
    removed = [f"Kept {number}" for number, model in enumerate(spec.kept_models, 1) if model not in kept_models]
    message = f"Removed for needing a column or category that this file lacks: {format_list(removed)}."
    return replace(spec, kept_models=kept_models), [Note("kept_models_dropped", message)] if removed else []


def _transfer_exclusions(spec: AnalysisSpec, old: Analysis, table: DataTable) -> tuple[AnalysisSpec, list[Note]]:
    new_rows = match_rows(old.table.frame, table.frame, spec.excluded_rows)
    notes = []
    if moves := [f"{old_row} is now {new_row}" for old_row, new_row in new_rows.items() if old_row != new_row]:
        message = f"Still excluded, with the same values on another line: row {format_list(moves, 12)}."
        notes.append(Note("exclusions_moved", message))
    if unmatched := sorted(spec.excluded_rows - new_rows.keys()):
        message = (
            f"No longer excluded: {format_count(len(unmatched), 'row')} that changed or cannot be identified "
            f"in this file (row {format_list(unmatched, 12)} in the earlier one)."
        )
        notes.append(Note("exclusions_dropped", message))
    return replace(spec, excluded_rows=frozenset(new_rows.values())), notes


def _transfer_split(spec: AnalysisSpec, old: Analysis, table: DataTable) -> tuple[AnalysisSpec, list[Note]]:
    notes = []
    for keyword, column in spec.split.grouping_keywords.items():
        if isinstance(column, str) and column not in table.frame:
            spec = edits.update_split(spec, **{keyword: None})
            notes.append(Note("split_changed", f"{column} is no longer in the file, so the folds are shuffled."))
    if spec.split.is_sealed:
        message = "The test set is split off again from this file, and may hold rows that earlier fits used."
        if not _has_same_test_set(old, Analysis.from_spec(spec, table)):
            notes.append(Note("test_set_changed", message))
    return spec, notes


def _has_same_test_set(old: Analysis, new: Analysis) -> bool:
    try:
        if not old.sealed_rows.equals(new.sealed_rows):
            return False
    except DataError:
        return False
    matches = match_rows(old.table.frame, new.table.frame, old.table.frame.index)
    return all(old_row == new_row for old_row, new_row in matches.items())
