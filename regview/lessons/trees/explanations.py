"""The values that the tree lesson's math and script templates substitute."""

from collections.abc import Sequence
from itertools import islice

from regcore.teaching.trees import compute_prediction_sds, fit_stump, iter_bootstrap_fits
from regview.lessons.common import fit_line
from regview.lessons.sample import Sample
from regview.lessons.templating import render_math, render_script
from regview.lessons.trees.view_model import TreeViewModel


def render_depth_math(model: TreeViewModel, depth: int, point: Sequence[float]) -> str:
    """Explain the errors of the tree of `model` at `depth`, and its prediction at `point`."""
    tree = model.fit.tree.truncate(depth)
    leaf = tree.find_leaf(point)
    return render_math(
        "trees/depth",
        model=model,
        depth=depth,
        leaf_count=tree.leaf_count,
        leaf_mean=tree.mean[leaf],
        leaf_size=tree.row_count[leaf],
        sse=tree.sse[tree.left < 0].sum(),
    )


def render_depth_script(model: TreeViewModel, depth: int, point: Sequence[float]) -> str:
    """Return a script that grows the tree of `model` to `depth`, and prints its errors and its prediction at `point`."""
    return render_script("trees/depth", model=model, depth=depth, point=list(point))


def render_split_math(model: TreeViewModel, threshold: float) -> str:
    """Explain the SSE of splitting the training rows of `model` at `threshold`."""
    return render_math(
        "trees/split", threshold=threshold, stump=fit_stump(model.training.x, model.training.y, threshold)
    )


def render_split_script(model: TreeViewModel, threshold: float) -> str:
    """Return a script that prints the SSE of the training rows of `model` at `threshold`, and at the best threshold."""
    return render_script("trees/split", model=model, threshold=threshold)


def render_bootstrap_math(sample: Sample, *, max_depth: int, min_leaf: int, seed: int, resample_count: int) -> str:
    """Explain the spread over `resample_count` resamples of `sample`. For the other arguments, see `iter_bootstrap_fits`."""
    fits = list(islice(iter_bootstrap_fits(sample.x, sample.y, max_depth, min_leaf, seed), resample_count))
    tree_sds, line_sds = compute_prediction_sds(fits)
    return render_math(
        "trees/bootstrap",
        n=len(sample.x),
        resample_count=resample_count,
        tree_sd=tree_sds.mean(),
        line_sd=line_sds.mean(),
    )


def render_bootstrap_script(sample: Sample, *, max_depth: int, min_leaf: int, seed: int, resample_count: int) -> str:
    """Return a script that prints the spreads of `render_bootstrap_math`, which has the same arguments."""
    return render_script(
        "trees/bootstrap",
        sample=sample,
        max_depth=max_depth,
        min_leaf=min_leaf,
        seed=seed,
        resample_count=resample_count,
    )


def render_extrapolation_math(model: TreeViewModel, depth: int, new_x: float) -> str:
    """Compare the predictions at `new_x` of a line and of the tree of `model` at `depth`."""
    intercept, slope = fit_line(model.training).terms["estimate"]
    tree = model.fit.tree.truncate(depth)
    return render_math(
        "trees/extrapolation",
        training_count=len(model.training.y),
        new_x=new_x,
        digits=model.sample.count_digits(model.sample.predictor),
        intercept=intercept,
        slope=slope,
        prediction=tree.mean[tree.find_leaf([new_x])],
        leaf_means=tree.mean[tree.left < 0],
    )


def render_extrapolation_script(model: TreeViewModel, depth: int, new_x: float) -> str:
    """Return a script that compares a line with the tree of `model` at `depth`, on validation rows and at `new_x`."""
    return render_script("trees/extrapolation", model=model, depth=depth, new_x=new_x)
