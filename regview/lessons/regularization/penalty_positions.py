"""The positions of the penalty slider."""

import math
from collections.abc import Iterable, Sequence

from regcore.penalties import CondensedProblem
from regcore.penalties.paths import changing_range
from regview.lessons.regularization.view_model import condense_sample, is_wide
from regview.lessons.sample import Sample

_MAX_EXPONENT = 90  # Keeps λ and its products with squared weights finite.
_MIN_DECADES = 2
_STEPS_PER_DECADE = (20, 10, 5, 2, 1)


def make_log_positions(low: float, high: float, max_steps: int = 80) -> list[float]:
    """Return 0, then log-spaced two-digit values that cover `low` to `high` in at most about `max_steps`."""
    first, last = (min(max(math.log10(bound), -_MAX_EXPONENT), _MAX_EXPONENT) for bound in (low, high))
    first = min(first, last - _MIN_DECADES)
    density = next((steps for steps in _STEPS_PER_DECADE if steps * (last - first) <= max_steps), 0.5)
    indices = range(math.floor(first * density), math.ceil(last * density) + 1)
    return [0.0, *(float(f"{10 ** (index / density):.2g}") for index in indices)]


def compute_positions(problems: Iterable[CondensedProblem], mixes: Sequence[float], max_steps: int) -> list[float]:
    """Return about `max_steps` positions that cover the changing range of all `problems` with all `mixes`."""
    lows, highs = zip(*(changing_range(problem, mix) for problem in problems for mix in mixes), strict=True)
    return make_log_positions(min(lows), 1.2 * max(highs), max_steps)


def compute_sample_positions(sample: Sample, mixes: Sequence[float]) -> list[float]:
    """Return positions for `sample` and `mixes`. Every position refits every fold, so wide data get fewer."""
    return compute_positions([condense_sample(sample)], mixes, 40 if is_wide(sample) else 70)
