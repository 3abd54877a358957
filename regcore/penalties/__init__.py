"""Ridge, lasso and elastic net on arrays: minimize RSS/n + λ·(α‖β‖₁ + (1 − α)‖β‖₂²).

λ is `penalty` and α is `mix`. The intercept is unpenalized, and by default β is for standardized predictors.
"""

from regcore.penalties.condensed import CondensedProblem, condense
from regcore.penalties.conventions import Conversions, compute_penalty_term, convert
from regcore.penalties.paths import Path, largest_penalty, penalty_grid, solve_path
from regcore.penalties.tuning import Tuning, tune

__all__ = [
    "CondensedProblem",
    "Conversions",
    "Path",
    "Tuning",
    "compute_penalty_term",
    "condense",
    "convert",
    "largest_penalty",
    "penalty_grid",
    "solve_path",
    "tune",
]
