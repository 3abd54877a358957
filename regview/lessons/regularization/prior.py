"""The Bayesian view of one coefficient, in which the penalized fit is the posterior mode."""

from collections.abc import Sequence

import numpy as np

from regcore.penalties import solve_path
from regcore.penalties.bayes import CoefficientPosterior, build_posterior
from regview.figures import marks
from regview.figures.axes import build_axis, build_figure, compute_axis_range
from regview.figures.coefficient_paths import CoefficientPaths
from regview.figures.palette import DATA_STYLE, FIT_STYLE, GUESS_STYLE
from regview.formatting import format_number, truncate_label
from regview.lessons.regularization.view_model import LASSO_MIX, condense_sample, get_method, select_solution
from regview.lessons.sample import Sample
from regview.live.frame import FrameFunction, Readout, ViewFrame

# Offsets from a mode, in axis widths. They are densest near 0, so that a density of any width looks smooth.
_UNIT_OFFSETS = np.sinh(np.linspace(-8, 8, 161)) / np.sinh(8)


def build_prior_view(sample: Sample, mix: float, penalties: Sequence[float]) -> FrameFunction:
    """Return the frame for each of `penalties`: the posterior for `sample`. `mix` is 0 (Gaussian) or 1 (Laplace)."""
    problem = condense_sample(sample)
    posterior = build_posterior(problem)
    path = solve_path(problem, penalties, mix)
    path_plot = CoefficientPaths(path, sample.predictors, "The mode at every λ", "Coefficient β")

    low, high = compute_axis_range(posterior.estimate, 0, padding=0)
    margin = max(4 * posterior.std_error, 0.3 * abs(posterior.estimate))
    x_range = (low - margin, high + margin)
    x_axis = build_axis(f"β, for standardized {truncate_label(sample.predictor)}", x_range)
    y_axis = build_axis("Height, scaled to peak at 1", (0, 1.08))
    offsets = _UNIT_OFFSETS * (x_range[1] - x_range[0])
    likelihood_grid = posterior.estimate + offsets
    likelihood = posterior.evaluate_likelihood(likelihood_grid)
    likelihood_trace = marks.build_line("Likelihood", likelihood_grid, likelihood, DATA_STYLE, dash="dash")
    outline = {"color": FIT_STYLE.light, "width": 3}

    def build_frame(penalty: float) -> ViewFrame:
        weights = select_solution(path, penalty).weights[0]
        mode = weights[0]
        grid = np.sort(np.append(mode + offsets, 0.0))  # A Laplace prior is not differentiable at 0.
        density = posterior.evaluate_posterior(grid, penalty, mix)
        density[[0, -1]] = 0.0  # Closes the polygon along the x axis.
        traces = [
            likelihood_trace,
            marks.build_polygon("Posterior", grid, density, FIT_STYLE, line=outline),
            marks.build_line("Prior", offsets, posterior.evaluate_prior(offsets, penalty, mix), GUESS_STYLE),
            marks.build_marker("Posterior mode", mode, 1.0, FIT_STYLE),
        ]
        figures = [
            build_figure("Prior × likelihood gives the posterior", traces, x_axis, y_axis),
            path_plot.build_figure(penalty, weights),
        ]
        readouts = [
            Readout("Posterior mode", mode, FIT_STYLE),
            Readout("Least squares", posterior.estimate, DATA_STYLE),
            _build_scale_readout(posterior, penalty, mix),
        ]
        return ViewFrame(figures, readouts, _describe_mode(mode, posterior.estimate, penalty, mix))

    return build_frame


def _build_scale_readout(posterior: CoefficientPosterior, penalty: float, mix: float) -> Readout:
    if mix == LASSO_MIX:
        return Readout("Prior scale b", posterior.compute_laplace_scale(penalty) if penalty else "flat", GUESS_STYLE)
    return Readout("Prior SD τ", posterior.compute_gaussian_sd(penalty) if penalty else "flat", GUESS_STYLE)


def _describe_mode(mode: float, estimate: float, penalty: float, mix: float) -> str:
    if not penalty:
        return "A flat prior adds nothing: the posterior is the likelihood, and its mode is least squares."
    if mix == LASSO_MIX and not mode:
        return (
            "The Laplace prior's sharp peak outweighs the data, so the mode is exactly 0. Only the mode is: "
            "the posterior still gives weight to other values."
        )
    family = "Laplace" if mix == LASSO_MIX else "Gaussian"
    return (
        f"A {family} prior says that small coefficients are more likely. It pulls the peak from "
        f"{format_number(estimate, 3)} to {format_number(mode, 3)}, which is the {get_method(mix).lower()} estimate."
    )
