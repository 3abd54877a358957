"""Functions of a table or a fit: summaries, a default model, effects, back-transformed predictions and comparisons."""

from regcore.analysis.columns import describe, is_cluster_label, is_time_index
from regcore.analysis.comparison import Comparison, compare, score_test, seal
from regcore.analysis.default_inference import InferenceChoice, choose_inference
from regcore.analysis.default_model import first_model, usable_predictors
from regcore.analysis.effects import Effect, compute_term_scales, effect, is_indicator, typical_row
from regcore.analysis.original_scale import predict
from regcore.analysis.sampling import rows_to_plot
from regcore.analysis.target_guess import guess_target
from regcore.analysis.target_kinds import suitable_models
from regcore.analysis.tuning import fit
from regcore.design.column_roles import is_identifier

__all__ = [
    "Comparison",
    "Effect",
    "InferenceChoice",
    "choose_inference",
    "compare",
    "compute_term_scales",
    "describe",
    "effect",
    "first_model",
    "fit",
    "guess_target",
    "is_cluster_label",
    "is_identifier",
    "is_indicator",
    "is_time_index",
    "predict",
    "rows_to_plot",
    "score_test",
    "seal",
    "suitable_models",
    "typical_row",
    "usable_predictors",
]
