"""Plain-text descriptions of a table's origin, a model, its checks and its comparison."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from regcore import DataError, Note, Table
from regcore.analysis.comparison import BASELINE_NAME
from regcore.diagnostics import Check
from regcore.diagnostics.verdicts import CHECK_TITLES
from regcore.formatting import format_count, format_list
from regcore.models.parameters import Parameter, ParameterKind
from regcore.models.spec import ModelSpec
from regcore.project import Analysis, ComparisonResult, DataTable
from regcore.project.recommendations import Recommendation, list_recommendations
from regcore.reading import ChoiceError, ChoiceNote
from regview.workbench.column_labels import abbreviate_column, quote_column, quote_name

_TYPED_FORMAT_NAMES = frozendict(parquet="Parquet", spss="SPSS", stata="Stata", sas="SAS", xpt="SAS")
SEPARATOR_NAMES = frozendict({",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"})
VERDICT_LABELS = frozendict(fine="Fine", caution="Caution", problem="Problem", unchecked="Not checked")

_MAX_LISTED_TERMS = 8


def describe_origin(table: DataTable) -> str:
    """Return the credit of an example `table`, or the format in which its file was read."""
    origin = table.origin
    if not isinstance(origin, Table):
        return f"{origin.about} Source: {origin.source} License: {origin.license}"
    if origin.format in _TYPED_FORMAT_NAMES:
        return f"Read as {_TYPED_FORMAT_NAMES[origin.format]}, with its stored types. Rows are numbered from 1."
    row_noun = "line" if origin.format == "text" else "row"
    header = f"names on {row_noun} {origin.header_row}" if origin.header_row else "no header"
    layout = f"{header} and decimal {'commas' if origin.decimal == ',' else 'points'}"
    if origin.sheet is not None:
        return f"Read from the sheet “{origin.sheet}”, with {layout}. Rows keep their numbers in the sheet."
    encoding = "plain" if origin.encoding == "ascii" else origin.encoding
    separator = SEPARATOR_NAMES.get(origin.separator or "", f"“{origin.separator}”")
    return (
        f"Read as {encoding} text separated by {separator}, with {layout}. Rows are numbered by their line in the file."
    )


def get_plain_message(message: Note | DataError) -> str:
    """Return the text of `message` without the Python keywords that its choices append."""
    if isinstance(message, ChoiceNote | ChoiceError) and message.reason:
        return message.reason
    return message.message if isinstance(message, Note) else str(message)


def describe_model(model: ModelSpec, table: DataTable | None = None) -> str:
    """Return `model` in one line: "Ridge: log(mpg) from horsepower up to power 2 and origin".

    With `table`, long column names are abbreviated.
    """
    format_name: Callable[[str], str] = partial(quote_column, table) if table else quote_name
    terms = model.terms
    degrees = terms.degree if isinstance(terms.degree, Mapping) else {}

    def format_variable(name: str) -> str:
        label = f"log({name})" if name in terms.log else format_name(name)
        return f"{label} up to power {degrees[name]}" if name in degrees else label

    labels = [format_variable(name) for name in terms.predictors]
    labels += [" × ".join(map(format_name, names)) for names in terms.interactions]
    details = [
        f"{parameter.name} {_format_parameter(parameter, model.parameters[parameter.name])}"
        for parameter in model.definition.form_parameters
        if parameter.name in model.parameters and parameter.kind is not ParameterKind.START_VALUES
    ]
    if isinstance(terms.degree, int) and terms.degree != 1:
        details.append(f"degree {terms.degree}")
    if not terms.intercept:
        details.append("no intercept")
    title = f"{model.definition.title} ({', '.join(details)})" if details else model.definition.title
    if terms.formula:
        return f"{title}: {terms.formula}"
    predictors = format_list(labels, _MAX_LISTED_TERMS) or format_count(0, "predictor")
    return f"{title}: {format_variable(model.target)} from {predictors}"


def _format_parameter(parameter: Parameter, value: object) -> str:
    return format_list(parameter.list_columns(value)) or str(value)


def build_recommendations(analysis: Analysis) -> list[Recommendation]:
    """Return the recommendations for `analysis`, with long column names abbreviated."""
    table = analysis.table
    return list_recommendations(analysis, partial(quote_column, table), partial(abbreviate_column, table))


def describe_check(check: Check) -> str:
    """Return the title, verdict and explanation of `check`."""
    if check.verdict == "unchecked":
        return f"{check.title}. {check.sentence}"
    return f"{check.title}: {VERDICT_LABELS[check.verdict].lower()}. {check.sentence}"


def summarize_checks(analysis: Analysis) -> str:
    """Return one sentence on the checks of `analysis`, or an empty string if its model has none."""
    checks = analysis.checks.values()
    if not checks:
        return ""
    failed = [CHECK_TITLES[check.name].lower() for check in analysis.failed_checks]
    if failed:
        return f"The checks raise a doubt about {format_list(failed, len(failed))}."
    if not any(check.verdict == "fine" for check in checks):
        return "Its residuals cannot be checked."
    # The autocorrelation check is opt-in, so its absence is not reported.
    skipped = [
        CHECK_TITLES[check.name].lower()
        for check in checks
        if check.verdict == "unchecked" and check.name != "autocorrelation"
    ]
    if skipped:
        return f"The checks find nothing wrong with its residuals, but {format_list(skipped)} could not be checked."
    return "The checks find nothing wrong with its residuals."


def summarize_comparison(result: ComparisonResult) -> str:
    """Return one sentence on the best model in the cross-validation `result`, and the size of its lead."""
    ranking = result.ranked_errors.index
    best = str(ranking[0])
    if best == BASELINE_NAME:
        return "No model predicts unseen rows better than the mean does."
    reference = ranking[1] if result.has_clear_lead(best, BASELINE_NAME) else BASELINE_NAME
    folds = result.comparison.folds
    # The tolerance absorbs rounding between models that make the same predictions.
    if np.allclose(folds[best], folds[reference], rtol=1e-9, atol=0):
        return f"{best} and {reference} share the lowest error, and score the same in every fold."
    if not result.has_clear_lead(best, reference):
        return f"{best} has the lowest error, but its lead over {reference} is small enough to be chance."
    win_count = int((folds[best] < folds[reference]).sum())
    return f"{best} has the lowest error, and beats {reference} in {win_count} of {format_count(len(folds), 'fold')}."
