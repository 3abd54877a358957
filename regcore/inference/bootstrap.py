"""The pairs bootstrap: refit a model to rows, or whole clusters, drawn with replacement."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from regcore.api import fit_model_frame
from regcore.errors import DataError
from regcore.formatting import format_list
from regcore.inference.bootstrap_kernel import LeastSquaresKernel
from regcore.inference.contrasts import attach_notes, mark_overlapping_rows
from regcore.inference.fit_properties import is_least_squares
from regcore.inference.resampling import (
    ProgressCallback,
    create_generator,
    find_cluster_codes,
    iter_batch_sizes,
    select_repeated_rows,
)
from regcore.linalg.arrays import FloatArray, IntArray
from regcore.linalg.least_squares import factorize_gram
from regcore.models.base import Capability, Structure
from regcore.models.common.covariance import CLUSTER
from regcore.models.result import Fit
from regcore.models.spec import ModelSpec
from regcore.notes import Note

_MIN_DEFINED_FRACTION = 0.9  # With more failed resamples, the remaining ones would misrepresent the tails.
_MAX_ESTIMATE_COUNT = 20_000_000


def bootstrap_terms(
    fit: Fit,
    resample_count: int = 2000,
    seed: int = 0,
    *,
    cluster: str | pd.Series | None = None,
    progress: ProgressCallback | None = None,
) -> pd.DataFrame:
    """Return the columns of `fit.terms` from the bootstrap, and the `resample_count` that estimated each term.

    The intervals are percentiles, widened by the t distribution of the number of rows or clusters (Hesterberg's
    expanded interval), and each p-value inverts them. The arguments are those of `resample_estimates`.
    """
    draws = resample_estimates(fit, resample_count, seed, cluster=cluster, progress=progress).to_numpy()
    codes = find_cluster_codes(fit, cluster)
    estimates = fit.estimates.values
    unit_count = fit.summary["n"] if codes is None else codes.max() + 1
    df = unit_count - 1 if codes is not None else fit.summary.get("df_residual", unit_count - len(estimates))
    inflation = math.sqrt(unit_count / df) if df > 0 else math.nan
    tail = float(special.ndtr(inflation * special.stdtrit(df, 0.025)))
    counts = np.isfinite(draws).sum(axis=0)
    is_reliable = counts >= _MIN_DEFINED_FRACTION * resample_count
    results = np.full((4, len(estimates)), np.nan)
    for j in np.flatnonzero(is_reliable & np.isfinite(estimates + tail)):
        values = draws[np.isfinite(draws[:, j]), j]
        if not (error := values.std(ddof=1)):
            continue
        fraction = (min((values <= 0).sum(), (values >= 0).sum()) + 1) / (len(values) + 1)
        p_value = 2 * special.stdtr(df, special.ndtri(min(fraction, 0.5)) / inflation)
        results[:, j] = error, p_value, *np.quantile(values, [tail, 1 - tail], method="weibull")
    errors, p_values, low, high = results
    columns = {"estimate": estimates, "std_error": errors, "statistic": estimates / errors, "p_value": p_values}
    table = pd.DataFrame(columns | {"conf_low": low, "conf_high": high, "resample_count": counts}, fit.terms.index)
    notes = []
    if len(names := table.index[(counts < resample_count) & np.isfinite(estimates)]):
        message = (
            f"Some resamples gave no estimate of {format_list(names)}, and are left out. A term with an estimate in "
            f"under {_MIN_DEFINED_FRACTION:.0%} of them has no interval."
        )
        notes.append(Note("failed_resamples", message))
    return attach_notes(table, notes)


def resample_estimates(
    fit: Fit,
    resample_count: int = 2000,
    seed: int = 0,
    *,
    cluster: str | pd.Series | None = None,
    progress: ProgressCallback | None = None,
) -> pd.DataFrame:
    """Return the estimates of `fit` in `resample_count` resamples drawn with `seed`, by resample and term.

    An estimate that a resample does not determine is NaN. `cluster`, the name of a column that the fit uses or a
    series of labels, resamples whole clusters; by default those are the fit's own clusters or random groups.
    `progress` is called with the number of finished resamples and the total.
    """
    generator = create_generator(fit, resample_count, seed)
    definition = fit.definition
    is_adaptive = definition.tuned_parameter or definition.supports(Capability.SELECTS_TERMS)
    if is_adaptive or fit.summary.get("penalty") or definition.structure not in (Structure.LINEAR, Structure.CURVE):
        raise DataError(
            f"The estimates of this {fit.model} fit are shrunk or selected, so bootstrap intervals would not cover "
            "the true values. Use an unpenalized model, or judge this one by cross-validation."
        )
    if not fit.summary.get("converged", True):
        raise DataError("The fit did not converge, so it has no estimates to resample. Its notes give the remedy.")
    if resample_count * len(fit.terms) > _MAX_ESTIMATE_COUNT:
        raise DataError(f"resample_count is {resample_count:,}, too many for {len(fit.terms):,} terms. Use fewer.")
    codes = find_cluster_codes(fit, cluster)
    model_frame = fit.model_frame
    frequencies = model_frame.frequencies if codes is None else None
    batches = []
    if is_least_squares(fit) and "absorb" not in fit.spec.parameters:
        kernel = LeastSquaresKernel.from_fit(fit, includes_frequencies=frequencies is None)
        for size in iter_batch_sizes(resample_count, kernel.batch_size, progress):
            batches.append(
                kernel.estimate_terms(_draw_counts(generator, size, model_frame.row_count, codes, frequencies))
            )
    else:
        spec = _remove_covariance(fit.spec)
        for size in iter_batch_sizes(resample_count, 1, progress):
            (counts,) = _draw_counts(generator, size, model_frame.row_count, codes, frequencies)
            batches.append(_refit_estimates(fit, spec, counts, replaces_frequencies=frequencies is not None)[None])
    return pd.DataFrame(np.concatenate(batches), columns=fit.terms.index).rename_axis("resample")


def _draw_counts(
    generator: np.random.Generator, size: int, row_count: int, codes: IntArray | None, frequencies: FloatArray | None
) -> IntArray:
    """Return (size, rows): how often each resample draws each row."""
    if frequencies is not None:
        return generator.multinomial(round(frequencies.sum()), frequencies / frequencies.sum(), size)
    unit_count = row_count if codes is None else int(codes.max()) + 1
    draws = generator.integers(unit_count, size=(size, unit_count))
    draws += unit_count * np.arange(size)[:, None]
    counts = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape)
    return counts if codes is None else counts[:, codes]


def _remove_covariance(spec: ModelSpec) -> ModelSpec:
    """A resample needs only estimates, and a sandwich covariance can take longer than the fit."""
    keywords = spec.to_keywords()
    for name in ("covariance", CLUSTER.name):
        keywords.pop(name, None)
    return ModelSpec.from_keywords(**keywords)


def _refit_estimates(fit: Fit, spec: ModelSpec, counts: IntArray, *, replaces_frequencies: bool) -> FloatArray:
    model_frame = fit.model_frame
    if replaces_frequencies:
        positions = np.flatnonzero(counts)
        resample = replace(model_frame.select_rows(positions), frequencies=counts[positions].astype(float))
    else:
        resample = select_repeated_rows(model_frame, counts)
    resample = replace(
        resample, auxiliary={role: item for role, item in resample.auxiliary.items() if role != CLUSTER.name}
    )
    undefined = np.full(len(fit.terms), np.nan)
    try:
        refit = fit_model_frame(spec, resample)
    except DataError:  # For example, the resample has only one class.
        return undefined
    if list(refit.estimates.names) != list(fit.estimates.names) or not refit.summary.get("converged", True):
        return undefined
    values = refit.estimates.values
    is_newly_undefined = np.isnan(values) & ~np.isnan(fit.estimates.values)
    design = model_frame.design
    if not is_newly_undefined.any():
        return values
    if list(fit.estimates.names) != design.term_names:
        return undefined
    # If the baseline level is absent, the other levels have estimates, but against a different baseline.
    original, factorization = (
        factorize_gram(frame.build_basis_matrix(), column_errors=design.column_errors)
        for frame in (model_frame, resample)
    )
    conversion = np.nan_to_num(design.convert_covariance_root(np.eye(len(values)), original))
    return np.where(mark_overlapping_rows(conversion, factorization.compute_null_space()), np.nan, values)
