"""Numbers with an annotation: a status flag, an accountant's dash for zero, or a detection limit."""

import numpy as np
import pyarrow.compute as pc

from regcore.formatting import format_count
from regcore.linalg.arrays import BoolArray, FloatArray
from regcore.notes import Note
from regcore.reading.cells import Cells, match_cells, search_cells, transform_masked
from regcore.reading.choices import Alternative, build_choice_error
from regcore.reading.column_context import ColumnContext
from regcore.reading.options import CensoringPolicy, ColumnType
from regcore.reading.patterns import CURRENCY, DASH, STATUS_FLAG

_ACCOUNTING_ZERO = f"{CURRENCY} *{DASH}|{DASH} *{CURRENCY}"
_FLAGGED_NUMBER = f"([^A-Za-z]*[0-9][^A-Za-z*†‡]*?){STATUS_FLAG}"
_BOUND = "[<>≤≥]=? ?"
_NAMED_LIMIT = "(?i:<? ?(?:lod|loq|lloq|mdl|bdl|bql|blq)|< ?dl|not detected)"
_MAX_CATEGORY_COUNT = 10
_POLICY_DESCRIPTIONS = frozendict(
    {
        CensoringPolicy.HALF: "as half of a lower limit, and as an upper limit itself",
        CensoringPolicy.LIMIT: "as the limit itself",
        CensoringPolicy.ZERO: "as 0 below a limit, and as an upper limit itself",
        CensoringPolicy.MISSING: "as missing, which biases a fit",
    }
)


def remove_annotations(cells: Cells, column: ColumnContext) -> Cells:
    """Return the cleaned `cells` with status flags removed and accounting dashes as 0, and add notes to `column`."""
    is_zero = match_cells(cells, _ACCOUNTING_ZERO)
    if is_zero.any():
        example = column.format_example(cells, is_zero)
        column.notes.append(
            Note("accounting_zero", f"In {column.name}, {example} is read as 0, as accountants write it.")
        )
        cells = pc.if_else(is_zero, "0", cells)
    is_flagged = match_cells(cells, _FLAGGED_NUMBER) & ~match_cells(cells, "[0-9]+[a-z]")  # "7p" is a category.
    if not is_flagged.any():
        return cells
    flags = pc.replace_substring_regex(cells.filter(is_flagged), "^[^A-Za-z*†‡]*", "")
    is_unit = len(flags.unique()) == 1 and is_flagged.sum() > 0.9 * (len(cells) - cells.null_count)  # Such as "12 s".
    if is_unit:
        return cells
    example = column.format_example(cells, is_flagged)
    count = format_count(int(is_flagged.sum()), "number")
    column.add_type_note(
        "flag", f"{column.name} has {count} with a flag, such as {example}, read without it.", ColumnType.TEXT
    )
    return transform_masked(
        cells, is_flagged, lambda flagged: pc.replace_substring_regex(flagged, f"^{_FLAGGED_NUMBER}$", r"\1")
    )


def mark_censored_cells(cells: Cells) -> BoolArray:
    """Return a mask of the `cells` such as "<0.05", unless they are categories beside a few small integers."""
    is_censored = match_cells(cells, f"{_BOUND}[-−]?[0-9.,]+(?:[eE]-?[0-9]+)?|{_NAMED_LIMIT}")
    if not is_censored.any():
        return is_censored
    numbers = cells.filter(match_cells(cells, "[-−]?[0-9.,]+(?:[eE]-?[0-9]+)?"))
    is_measurement = len(numbers.unique()) > _MAX_CATEGORY_COUNT or search_cells(numbers, "[.,]|[0-9]{2}").any()
    return is_censored if is_measurement else np.zeros_like(is_censored)


def remove_bounds(cells: Cells, is_censored: BoolArray) -> Cells:
    """Return `cells` with each one in `is_censored` reduced to its limit. A limit without a number becomes 0."""
    return transform_masked(
        cells,
        is_censored,
        lambda censored: pc.replace_substring_regex(
            pc.replace_substring_regex(censored, f"^{_NAMED_LIMIT}$", "0"), f"^{_BOUND}", ""
        ),
    )


def substitute_censored_values(
    cells: Cells, values: FloatArray, is_censored: BoolArray, column: ColumnContext
) -> FloatArray:
    """Apply the `censored` override of `column` to `values`, which hold the limits of the `cells` in `is_censored`.

    Raises `ChoiceError` if there is no override, because every substitution changes a fit.
    """
    policy = column.options.censored.get(column.name)
    count = format_count(int(is_censored.sum()), "value")
    reason = f"{column.name} has {count} beyond a detection limit, such as {column.format_example(cells, is_censored)}."
    if policy is None and not column.requested_type:
        has_limits = not match_cells(cells, _NAMED_LIMIT).any()
        is_below = search_cells(cells, "^[<≤]").any()
        labels = {
            CensoringPolicy.HALF: "Use half the limit" if has_limits and is_below else "",
            CensoringPolicy.LIMIT: "Use the limit" if has_limits else "",
            CensoringPolicy.ZERO: "Use 0" if is_below or not has_limits else "",
            CensoringPolicy.MISSING: "Leave them out",
        }
        alternatives = [
            Alternative(label, {"censored": {column.name: policy.value}}) for policy, label in labels.items() if label
        ]
        reason += " Leaving them out keeps only one side of the limit, which biases a fit."
        raise build_choice_error(column.options, "detection_limit", reason, *alternatives)
    policy = policy or CensoringPolicy.MISSING
    column.notes.append(Note("detection_limit", f"{reason} They are read {_POLICY_DESCRIPTIONS[policy]}."))
    if policy is CensoringPolicy.MISSING:
        return np.where(is_censored, np.nan, values)
    factor = {CensoringPolicy.HALF: 0.5, CensoringPolicy.LIMIT: 1.0, CensoringPolicy.ZERO: 0.0}[policy]
    return np.where(is_censored & ~search_cells(cells, "^[>≥]"), factor * values, values)
