"""Gradient descent on the MSE of a straight line, whose coefficients are θ = (intercept, slope)."""

from regcore.teaching.descent.batch import count_steps_to_converge, run_batch_descent, select_frame_iterations
from regcore.teaching.descent.loss_surface import LossSurface, build_loss_surface
from regcore.teaching.descent.optimizers import Optimizer, build_standard_optimizers, run_optimizer
from regcore.teaching.descent.trajectory import Trajectory

__all__ = [
    "LossSurface",
    "Optimizer",
    "Trajectory",
    "build_loss_surface",
    "build_standard_optimizers",
    "count_steps_to_converge",
    "run_batch_descent",
    "run_optimizer",
    "select_frame_iterations",
]
