import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from regcore import examples
from regcore.line import Line, build_sse_loss, compute_gaussian_log_likelihood, interpolate_line

SALARY = examples.salary()
X, Y = SALARY.frame.to_numpy().T


def test_sse_loss_matches_direct_sse_and_contours_are_constant():
    loss = build_sse_loss(X, Y, pivot=3)
    assert_allclose(loss.evaluate_at(5, 70), Line(5, 70, 3).compute_sse(X, Y))
    slopes, heights = loss.compute_contours([9000])
    assert_allclose([Line(s, h, 3).compute_sse(X, Y) for s, h in zip(slopes[0], heights[0], strict=True)], 9000)
    assert_allclose(build_sse_loss(X, Y, 0, intercept=False).evaluate_at(5, 0), Line(5).compute_sse(X, Y))


def test_minimum_is_zero_only_for_exact_fit():
    x = np.array([1.0, 2])
    assert {build_sse_loss(x, np.array([a, b], float), 1.5).minimum for a in range(10) for b in range(10)} == {0}
    assert build_sse_loss(np.arange(3.0), np.array([1, 2 + 3e-9, 3]), 1).minimum == pytest.approx(
        6e-18, rel=1e-5, abs=0
    )


def test_interpolate_line_passes_through_both_points():
    assert interpolate_line(np.array([1.0, 3]), np.array([2.0, 8]), pivot=2) == Line(3, 5, 2)


def test_log_likelihood_matches_gaussian_density():
    line = Line(7, 45)
    assert_allclose(
        compute_gaussian_log_likelihood(line.compute_sse(X, Y), len(X), 6), stats.norm.logpdf(Y, line(X), 6).sum()
    )
