"""The tables that the page and the report share."""

import math
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from regcore import DataError, Fit
from regcore.analysis.comparison import BASELINE_NAME
from regcore.analysis.default_inference import remove_inference
from regcore.analysis.effects import list_input_variables
from regcore.analysis.grouping import describe_folds
from regcore.analysis.level_order import order_fit_terms
from regcore.models.base import Structure
from regcore.models.common.class_fit import MulticlassFit
from regcore.models.common.nonnegative import LogLinkFit
from regcore.models.ols import LeastSquaresFit
from regcore.project import Analysis, ComparisonResult, PredictionResult
from regview.formatting import format_number, format_p_value, format_ratio
from regview.workbench.classical_columns import add_classical_columns, describe_standard_errors
from regview.workbench.descriptions import describe_model
from regview.workbench.equations import format_fitted_label
from regview.workbench.interpretation import interpret_terms

COLUMN_HEADINGS = frozendict({
    "estimate": "Estimate", "std_error": "Standard error", "statistic": "Statistic", "p_value": "p-value",
    "conf_low": "95% low", "conf_high": "95% high", "odds_ratio": "Odds ratio", "vif": "VIF",
    "odds_ratio_low": "Ratio, 95% low", "odds_ratio_high": "Ratio, 95% high",
    "ratio": "Ratio of means", "ratio_low": "Ratio, 95% low", "ratio_high": "Ratio, 95% high",
    "df": "df", "sum_sq": "Sum of squares", "mean_sq": "Mean square",
    "type": "Type", "missing": "Missing", "mean": "Mean", "sd": "SD", "min": "Min", "q1": "25%",
    "median": "Median", "q3": "75%", "max": "Max", "values": "Values",
    "rmse": "RMSE", "mae": "MAE", "spread": "SD across folds", "skill": "R² against the baseline",
    "brier": "Brier score", "log_loss": "Log loss", "auc": "AUC", "accuracy": "Accuracy",
})  # fmt: skip
STATISTIC_LABELS = frozendict({
    "n": "Rows used", "r2": "R²", "adj_r2": "Adjusted R²", "pseudo_r2": "McFadden's R²", "log_r2": "R² on the log scale",
    "sigma": "Residual standard error", "scale": "Robust scale", "rss": "SSE", "df_model": "Model df",
    "df_residual": "Residual df", "f": "F", "f_p_value": "p-value of F", "log_likelihood": "Log-likelihood",
    "aic": "AIC", "bic": "BIC", "deviance": "Deviance", "null_deviance": "Null deviance", "dispersion": "Dispersion",
    "pearson_dispersion": "Pearson χ² per df", "theta": "θ", "accuracy": "Accuracy",
    "penalty": "Penalty λ", "penalty_one_se": "λ within one standard error", "mix": "Mix α",
    "components": "Components", "held_out_r2": "R² on held-out rows", "nonzero": "Terms kept",
    "cv_mse": "Cross-validated MSE", "quantile": "Quantile", "loss": "Pinball loss", "smearing": "Smearing factor",
    "downweighted": "Rows given less weight", "zeros": "Rows at 0", "depth": "Depth", "leaves": "Leaves",
})  # fmt: skip

_MAX_DATA_COLUMNS = 60
_RATIO_HEADINGS = frozenset(heading for key, heading in COLUMN_HEADINGS.items() if "ratio" in key.split("_"))
_ERROR_CAPTIONS = frozendict(
    rmse="RMSE is the root mean squared error, and MAE the mean absolute error.",
    brier="The Brier score is the mean squared error of the probabilities. For AUC and accuracy, higher is better.",
)


@dataclass(frozen=True, eq=False)
class DisplayTable:
    """A table to display, with the index of `frame` as its first column.

    unrounded_columns: the positions of the columns that hold the user's own values.
    """

    title: str
    frame: pd.DataFrame
    caption: str = ""
    unrounded_columns: Container[int] = ()

    @property
    def formatters(self) -> dict[str, Callable[[Any], str]]:
        """The function that formats a cell, by column. A missing value becomes an empty string."""
        formatters: dict[str, Callable[[Any], str]] = {}
        for index, name in enumerate(self.frame.columns):
            if index in self.unrounded_columns:
                formatters[name] = _format_unrounded_cell
            elif name in _RATIO_HEADINGS:
                formatters[name] = partial(_format_result_cell, format_ratio)
            else:
                formatters[name] = partial(_format_result_cell, format_p_value if name == "p-value" else format_number)
        return formatters


def join_columns(*frames: pd.DataFrame, index_name: str) -> pd.DataFrame:
    """Join `frames` on their index, named `index_name`. On a name collision, the earlier column gains a suffix."""
    used_names = {index_name}
    renamed_frames = []
    for frame in reversed(frames):
        names = []
        for name in frame.columns:
            while name in used_names:
                name = f"{name} (data)"
            used_names.add(name)
            names.append(name)
        renamed_frames.append(frame.set_axis(names, axis=1))
    return pd.concat(renamed_frames[::-1], axis=1).rename_axis(index_name)


def format_statistic(key: str, value: float) -> str:
    """Format `value`, the entry `key` of a fit's summary."""
    # Only differences in these are meaningful, so they keep one decimal at any magnitude.
    if key in ("aic", "bic", "log_likelihood") and 100 <= abs(value) < 1e9:
        return format_number(value, len(f"{abs(value):.0f}") + 1)
    return format_p_value(value) if key.endswith("p_value") else format_number(value)


def build_summary_table(analysis: Analysis) -> DisplayTable:
    """Return the column summaries of `analysis`."""
    frame = _apply_headings(analysis.column_summaries.dropna(axis=1, how="all"), "Column", {"n": "Rows"})
    if frame["Values"].eq("").all():
        frame = frame.drop(columns="Values")
    return DisplayTable("Summaries", frame)


def build_row_table(
    title: str, rows: pd.DataFrame, results: pd.DataFrame | None = None, caption: str = ""
) -> DisplayTable:
    """Return the user's `rows` under `title` and `caption`. `results` come first, so that they stay in view."""
    if rows.shape[1] > _MAX_DATA_COLUMNS:
        caption += f" The first {_MAX_DATA_COLUMNS} of {rows.shape[1]:,} columns."
        rows = rows.iloc[:, :_MAX_DATA_COLUMNS]
    frames = [rows] if results is None else [rows, results]
    frame = join_columns(*frames, index_name="Row")
    data_names = frame.columns[: rows.shape[1]]
    result_names = frame.columns[rows.shape[1] :]
    return DisplayTable(title, frame[[*result_names, *data_names]], caption, range(len(result_names), frame.shape[1]))


def collect_coefficients(fit: Fit) -> pd.DataFrame:
    """Return `fit.terms`, with VIF, or with ratios and their limits, if `fit` has them."""
    if isinstance(fit, LeastSquaresFit):
        return fit.terms.assign(vif=fit.vif)
    ratios = fit.ratios if isinstance(fit, LogLinkFit) else getattr(fit, "odds_ratios", None)
    if ratios is None:
        return fit.terms
    name = ratios.columns[0]
    return fit.terms.join(ratios.set_axis([name, f"{name}_low", f"{name}_high"], axis=1))


def build_coefficient_table(analysis: Analysis) -> DisplayTable:
    """Return the coefficients of `analysis`, or the leaves of its tree, without empty columns."""
    model = analysis.model
    values = collect_coefficients(analysis.fit)
    values = values.iloc[order_fit_terms(analysis.fit)]
    values = values.loc[:, values.notna().any() | (values.columns == "estimate")]
    if model.definition.structure is Structure.TREE:
        caption = "A row's prediction is the estimate of the leaf that it falls in."
        return DisplayTable("Leaves", _apply_headings(values, "Leaf"), caption)
    if model.definition.structure is Structure.ENSEMBLE:
        caption = (
            "Each estimate is how much the mean squared error on held-out rows rises when that predictor is shuffled."
        )
        return DisplayTable("Importance", _apply_headings(values, "Predictor"), caption)
    sentences = []
    if "conf_low" in values:
        sentences.append("Low and high are the ends of each estimate's confidence interval.")
    if "odds_ratio" in values or "ratio" in values:
        scale = "log-odds" if "odds_ratio" in values else "log"
        sentences.append(f"Estimates are on the {scale} scale. Each ratio is exp(estimate), and 1 means no effect.")
    if "vif" in values:
        sentences.append("A VIF (variance inflation factor) above 5 marks a term that largely repeats others.")
    if "std_error" in values and model != remove_inference(model):
        sentences.append(describe_standard_errors(model))
        values = add_classical_columns(values, analysis.fit)
    frame = _apply_headings(values, "Term", {"statistic": model.definition.statistic_label})
    return DisplayTable("Coefficients", frame, " ".join(sentences))


def build_interpretation_table(analysis: Analysis) -> DisplayTable | None:
    """Return a sentence for each term of `analysis`, or None for trees, which have no coefficients."""
    if analysis.model.definition.structure in (Structure.TREE, Structure.ENSEMBLE):
        return None
    frame = pd.DataFrame({"Reading": interpret_terms(analysis)}, analysis.fit.terms.index.rename("Term"))
    frame = frame.iloc[order_fit_terms(analysis.fit)]
    caption = "Each reading holds the other predictors fixed. It describes an association, which need not be a cause."
    return DisplayTable("What each term says", frame, caption)


def build_statistics_tables(fit: Fit) -> list[DisplayTable]:
    """Return the summary statistics of `fit`, and its ANOVA if it has one."""
    values = {
        label: format_statistic(key, fit.summary[key]) for key, label in STATISTIC_LABELS.items() if key in fit.summary
    }
    tables = [DisplayTable("Fit statistics", pd.DataFrame({"Value": values}).rename_axis("Statistic"))]
    if isinstance(fit, LeastSquaresFit):
        tables.append(_build_anova_table(fit))
    return tables


def build_check_table(analysis: Analysis) -> DisplayTable:
    """Return the test statistic and effect size of each check of `analysis` that ran."""
    rows = {
        check.title: [check.test, check.statistic, check.p_value, check.measure, check.effect]
        for check in analysis.checks.values()
        if check.test
    }
    frame = pd.DataFrame.from_dict(rows, orient="index", columns=["Test", "Statistic", "p-value", "Measure", "Size"])
    caption = "A check raises an alarm only for a pattern that is unlikely to be chance (p < 0.01) and large enough to matter."
    return DisplayTable("The numbers behind the checks", frame.rename_axis("Check"), caption)


def build_exclusion_table(analysis: Analysis) -> DisplayTable:
    """Return the estimates of `analysis` with and without its excluded rows."""
    frame = _collect_estimates(analysis.fit).to_frame("Without them")
    try:
        complete_estimates = _collect_estimates(analysis.fit_without_exclusions)
    except DataError as error:
        caption = f"With them, this model cannot be fitted. {error}"
    else:
        frame = pd.concat([complete_estimates.rename("With them"), frame], axis=1, sort=False)
        frame["Change"] = frame["Without them"] - frame["With them"]
        caption = "Exclude a row for a reason outside the fit, such as a recording error, and report both results."
    return DisplayTable("What the excluded rows change", frame.rename_axis("Term"), caption)


def build_score_table(result: ComparisonResult) -> DisplayTable:
    """Return the scores in `result`, from cross-validation or from the test set."""
    spec = result.spec
    comparison = result.comparison
    descriptions = {name: describe_model(model) for name, model in spec.models.items()}
    frame = _apply_headings(comparison.scores, "Model")
    frame["Description"] = pd.Series({BASELINE_NAME: "The training mean"} | descriptions)
    if result.test_open_count:
        caption = f"Scores on {comparison.n:,} sealed rows."
        if result.test_open_count > 1:
            caption += (
                f" It has been opened {result.test_open_count} times, "
                "so choices made since the first may flatter these scores."
            )
        return DisplayTable("Test set", frame, caption)
    folds = describe_folds(spec.split.group, spec.split.time)
    if not spec.split.time:
        folds += f" (seed {spec.split.seed})"
    caption = (
        f"Every model is refitted on the same {len(comparison.folds)} {folds}, and scored on {comparison.n:,} rows."
    )
    if any(spec.target in model.terms.log for model in spec.models.values()):
        caption += f" Scores are for {spec.target} itself, never its logarithm."
    return DisplayTable("Cross-validation", frame, f"{caption} {_ERROR_CAPTIONS[comparison.scores.columns[0]]}")


def build_prediction_table(result: PredictionResult, max_rows: int) -> DisplayTable:
    """Return the first `max_rows` predictions in `result`, with their flags and predictors."""
    fit = result.analysis.fit
    predictions = result.predictions.head(max_rows)
    rows = result.rows.head(max_rows)[list(list_input_variables(fit))]
    level = f"{result.level:.0%}"
    headings = {
        "fitted": format_fitted_label(fit) if result.analysis.is_classification else result.label,
        "conf_low": f"{level} confidence, low",
        "conf_high": f"{level} confidence, high",
        "pred_low": f"{level} prediction, low",
        "pred_high": f"{level} prediction, high",
        "probability": "Chance above 0",
    }
    if isinstance(fit, MulticlassFit):
        others = [name for name in fit.levels if name != fit.summary["positive"]]
        headings |= {f"probability|{name}": f"P({fit.model_frame.target} = {name})" for name in others}
    keys = [key for key in headings if key in predictions and (key == "fitted" or predictions[key].notna().any())]
    results = predictions[keys].rename(columns=headings)
    # A later flag takes precedence over an earlier one.
    flags = (
        pd.Series("", predictions.index)
        .mask(predictions["fitted"].isna(), "No prediction")
        .mask(rows.isna().any(axis=1), "Missing value")
        .mask(predictions["extrapolated"], "Extrapolated")
        .mask(predictions["unseen_category"], "Unseen category")
    )
    if flags.ne("").any():
        results["Flag"] = flags
    sentences = []
    if len(result.rows) > max_rows:
        sentences.append(f"The first {max_rows:,} of {len(result.rows):,} rows. The CSV has them all.")
    if "pred_low" in keys:
        sentences.append(
            f"A confidence interval is for the {result.estimate_type} of such cases, and a prediction interval for one new case."
        )
    return build_row_table("Predictions", rows, results, " ".join(sentences))


def _build_anova_table(fit: LeastSquaresFit) -> DisplayTable:
    caption = "Sequential (type I): what each source adds to those above it"
    if fit.cluster:
        frame = _apply_headings(fit.anova.drop(columns=["statistic", "p_value"]), "Source")
        return DisplayTable("ANOVA", frame, f"{caption}. Its F tests need independent rows, so they are left out.")
    frame = _apply_headings(fit.anova, "Source", {"statistic": "F"})
    return DisplayTable("ANOVA", frame, f"{caption}, with classical F tests.")


def _collect_estimates(fit: Fit) -> pd.Series:
    statistics = {f"({STATISTIC_LABELS[key]})": fit.summary[key] for key in ("n", "r2", "sigma") if key in fit.summary}
    # Grouping makes the index unique even if a term is named like a statistic.
    return pd.concat([fit.terms["estimate"], pd.Series(statistics)]).groupby(level=0, sort=False).first()


def _apply_headings(frame: pd.DataFrame, index_name: str, overrides: Mapping[str, str] = frozendict()) -> pd.DataFrame:
    return frame.rename(columns={**COLUMN_HEADINGS, **overrides}).rename_axis(index_name)


def _format_result_cell(format_float: Callable[[float], str], value: Any) -> str:
    if isinstance(value, str):
        return value
    return "" if math.isnan(value) else format_float(value)


def _format_unrounded_cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    return f"{value:z.15g}" if isinstance(value, float) else str(value).removesuffix(" 00:00:00")
