"""A generated exercise without its text, and the sampling functions that generators share.

Question files refer to a generator's kind, value names and slip names, and quiz links depend on the order of its
random draws. All four are stored formats.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.random import Generator

from regcore.linalg.arrays import FloatArray

type Values = dict[str, float | FloatArray]
type ExerciseGenerator = Callable[[Generator], Exercise]

# Grading accepts two significant digits (up to 5% off) or two decimals (0.005 either way). Results must differ by more.
_MIN_RELATIVE_DIFFERENCE = 0.06
_MIN_ABSOLUTE_DIFFERENCE = 0.011


@dataclass(frozen=True)
class Exercise:
    """`values` has the inputs and intermediate results by name. `slips` has the results of common mistakes by name."""

    values: Values
    answer: float
    slips: Mapping[str, float]

    @property
    def has_distinct_results(self) -> bool:
        """Whether the answer and all slips are finite, and remain distinguishable after any accepted rounding."""
        results = [self.answer, *self.slips.values()]
        return all(map(math.isfinite, results)) and not any(
            math.isclose(first, second, rel_tol=_MIN_RELATIVE_DIFFERENCE, abs_tol=_MIN_ABSOLUTE_DIFFERENCE)
            for first, second in combinations(results, 2)
        )


def sample_choice(rng: Generator, *options: float) -> float:
    """Draw one of `options` with `rng`."""
    return float(rng.choice(options))


def sample_integer(rng: Generator, low: int, high: int) -> float:
    """Draw an integer from `low` to `high` inclusive with `rng`, as a float."""
    return float(rng.integers(low, high + 1))


def sample_distinct_integers(rng: Generator, low: int, high: int, count: int) -> FloatArray:
    """Draw `count` integers from `low` to `high` inclusive with `rng`, without replacement."""
    return rng.choice(np.arange(low, high + 1.0), count, replace=False)


def sample_signed_integers(rng: Generator, max_magnitude: int, count: int) -> FloatArray:
    """Draw `count` nonzero integers of both signs with `rng`, with distinct magnitudes up to `max_magnitude`."""
    return sample_distinct_integers(rng, 1, max_magnitude, count) * rng.permutation(np.resize([-1, 1], count))
