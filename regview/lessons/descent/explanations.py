"""The values that the descent lesson's math and script templates substitute."""

from collections.abc import Mapping

from regcore.linalg.arrays import FloatArray
from regcore.teaching.descent import LossSurface, Optimizer, run_batch_descent
from regcore.teaching.descent.optimizers import ADAM_BETA1, ADAM_BETA2, ADAM_EPSILON
from regcore.teaching.descent.trajectory import DIVERGENCE_FACTOR
from regview.lessons.descent.contour_plot import ContourPlot
from regview.lessons.descent.optimizer_comparison import REPORTED_DIVERGENCE_FACTOR
from regview.lessons.descent.standardization import split_progress
from regview.lessons.descent.view_model import DescentViewModel
from regview.lessons.sample import Sample
from regview.lessons.templating import render_math, render_script


def render_step_math(model: DescentViewModel, iteration: int) -> str:
    """Explain the update that follows `iteration` in the run of `model`."""
    surface = model.surface
    trajectory = run_batch_descent(surface, model.start, model.learning_rate, iteration)
    theta = trajectory.coefficients[0]
    return render_math(
        "descent/step",
        surface=surface,
        is_standardized=model.plot.is_standardized,
        step=int(trajectory.divergence_time or iteration),
        theta=theta,
        gradient=surface.compute_gradient(theta),
        learning_rate=model.learning_rate,
        error_factors=1 - model.learning_rate * surface.eigenvalues,
    )


def render_step_script(model: DescentViewModel, iteration: int) -> str:
    """Return a script that repeats the run of `model` up to `iteration`, or until it diverges."""
    divergence_time = run_batch_descent(model.surface, model.start, model.learning_rate, iteration).divergence_time
    return render_script(
        "descent/step",
        sample=model.sample,
        is_standardized=model.plot.is_standardized,
        start=model.start,
        learning_rate=model.learning_rate,
        step_count=int(divergence_time or iteration),
        has_diverged=divergence_time is not None,
    )


def render_standardization_math(raw_surface: LossSurface, percent: float) -> str:
    """Explain the Hessian of `raw_surface` at `percent` of standardization."""
    return render_math("descent/standardization", surface=raw_surface.standardize(*split_progress(percent)))


def render_standardization_script(sample: Sample, percent: float) -> str:
    """Return a script that prints the conditioning of `sample` at `percent` of standardization."""
    centering, scaling = split_progress(percent)
    return render_script("descent/standardization", sample=sample, centering=centering, scaling=scaling)


def render_comparison_math(optimizers: Mapping[str, Optimizer]) -> str:
    """Explain the update rule of each of `optimizers`."""
    return render_math("descent/comparison", optimizers=optimizers, beta1=ADAM_BETA1, beta2=ADAM_BETA2)


def render_comparison_script(
    sample: Sample, plot: ContourPlot, start: FloatArray, optimizers: Mapping[str, Optimizer], epochs: float, seed: int
) -> str:
    """Return a script that runs `optimizers` from `start` for `epochs`, on `sample` as `plot` scales it, with `seed`."""
    return render_script(
        "descent/comparison",
        sample=sample,
        is_standardized=plot.is_standardized,
        start=start,
        optimizers=optimizers,
        epochs=epochs,
        seed=seed,
        beta1=ADAM_BETA1,
        beta2=ADAM_BETA2,
        epsilon=ADAM_EPSILON,
        divergence_factor=f"{DIVERGENCE_FACTOR:g}",
        reported_factor=REPORTED_DIVERGENCE_FACTOR,
    )
