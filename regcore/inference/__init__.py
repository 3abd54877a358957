"""Tests and intervals beyond a fit's table of terms, under the fit's own covariance and degrees of freedom."""

from regcore.inference.anova import compute_anova
from regcore.inference.bootstrap import bootstrap_terms, resample_estimates
from regcore.inference.contrasts import JointTest
from regcore.inference.hypotheses import HypothesisTest, evaluate_hypothesis
from regcore.inference.importance import compute_permutation_importance
from regcore.inference.marginal_effects import estimate_marginal_effects
from regcore.inference.marginal_means import compare_levels, estimate_marginal_means, estimate_simple_slopes
from regcore.inference.nested import compare_nested
from regcore.inference.permutation import PermutationTest, permute_term

__all__ = [
    "HypothesisTest",
    "JointTest",
    "PermutationTest",
    "bootstrap_terms",
    "compare_levels",
    "compare_nested",
    "compute_anova",
    "compute_permutation_importance",
    "estimate_marginal_effects",
    "estimate_marginal_means",
    "estimate_simple_slopes",
    "evaluate_hypothesis",
    "permute_term",
    "resample_estimates",
]
