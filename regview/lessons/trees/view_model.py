"""The training and validation split and the fitted tree that the tree views share."""

from dataclasses import dataclass, replace
from functools import cached_property

from regcore.linalg.arrays import FloatArray
from regcore.models.tree import TreeFit
from regcore.notes import Note
from regcore.teaching.trees import MAX_DEPTH, compute_rmse_by_depth, fit_tree, split_rows
from regview.figures import marks
from regview.figures.marks import Trace
from regview.figures.palette import DATA_STYLE, HELD_OUT_STYLE
from regview.lessons.common import stack_predictors
from regview.lessons.sample import Sample


@dataclass(frozen=True, eq=False)
class TreeViewModel:
    """`sample` split into training and validation rows, and a tree of depth MAX_DEPTH fitted to the former.

    The validation rows are those with the largest values in the column `order_by`, or else are drawn from `seed`.
    """

    sample: Sample
    seed: int
    min_leaf: int = 1
    order_by: str | None = None

    @cached_property
    def _partitions(self) -> list[Sample]:
        return [replace(self.sample, frame=rows) for rows in split_rows(self.sample.frame, self.seed, self.order_by)]

    @property
    def training(self) -> Sample:
        return self._partitions[0]

    @property
    def validation(self) -> Sample:
        return self._partitions[1]

    @cached_property
    def fit(self) -> TreeFit:
        return fit_tree(self.training.frame, self.sample.target, self.sample.predictors, MAX_DEPTH, self.min_leaf)

    @cached_property
    def training_rmse_by_depth(self) -> FloatArray:
        return compute_rmse_by_depth(self.fit.tree, stack_predictors(self.training).T, self.training.y)

    @cached_property
    def validation_rmse_by_depth(self) -> FloatArray:
        return compute_rmse_by_depth(self.fit.tree, stack_predictors(self.validation).T, self.validation.y)

    @property
    def notes(self) -> list[Note]:
        return [note for note in self.fit.notes if note.kind != "no_inference"]  # No view of this lesson shows a test.

    def compute_squared_errors(self, depth: int) -> FloatArray:
        """Return the squared error of each validation row under the tree of `depth`."""
        return (self.validation.y - self.fit.tree.truncate(depth).predict(stack_predictors(self.validation).T)) ** 2

    def build_data_traces(self) -> list[Trace]:
        """Return the training and validation points, against the first predictor."""
        return [
            marks.build_points("Training rows", self.training.x, self.training.y, DATA_STYLE, size=6),
            marks.build_points("Validation rows", self.validation.x, self.validation.y, HELD_OUT_STYLE, size=8),
        ]
