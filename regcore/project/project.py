"""`Project`: the current `AnalysisSpec`, the files that it refers to, and the latest result of each kind."""

from collections.abc import Callable, Iterable, Mapping
from copy import replace
from dataclasses import dataclass
from typing import Concatenate, Self

from regcore.analysis.comparison import Comparison, ProgressCallback
from regcore.errors import DataError
from regcore.limits import LOCAL, Limits
from regcore.notes import Note
from regcore.project import edits
from regcore.project.data import DataFile, DataTable, load_example
from regcore.project.evaluation import ComparisonResult, ComparisonSpec
from regcore.project.history import History, Revision
from regcore.project.prediction import PredictionResult, build_prediction
from regcore.project.relabeling import relabel_result
from regcore.project.replacement import transfer_overrides, transfer_spec
from regcore.project.results import Analysis
from regcore.project.sources import ExampleSource, FileSource
from regcore.project.spec import AnalysisSpec


@dataclass(frozen=True)
class ExportBundle:
    """A snapshot of a project's current results, which later edits do not affect.

    files: by `FileSource.file_id`.
    prediction_error: the reason that `prediction` is None, if building it failed.
    """

    spec: AnalysisSpec
    files: Mapping[str, DataFile]
    analysis: Analysis
    validation_result: ComparisonResult | None
    test_result: ComparisonResult | None
    prediction: PredictionResult | None
    prediction_error: str


class Project:
    """The analysis `spec` of an example or of one of `files`, with fits bounded by `limits`.

    Results derive from `spec`, and are cached until their inputs change. Every change to it can be undone, except an
    opening of the test set. `test_result` is the result of the latest opening, for a project that is being restored.
    """

    def __init__(
        self,
        spec: AnalysisSpec,
        files: Iterable[DataFile] = (),
        limits: Limits = LOCAL,
        test_result: ComparisonResult | None = None,
    ) -> None:
        self._limits = limits
        self._history = History(max_byte_count=limits.megabytes * 2**20)
        self._spec = spec
        self._files = {file.source.file_id: file for file in files}
        self._example_table: DataTable | None = None
        self._analysis: Analysis | None = None
        self._analyzed_spec: AnalysisSpec | None = None
        self._validation_result: ComparisonResult | None = None
        self._test_result = test_result
        self._files = self._select_files(spec)

    @classmethod
    def from_file(cls, file: DataFile) -> Self:
        """Return the default analysis of `file`."""
        return cls(AnalysisSpec(source=file.source), [file], file.limits)

    @classmethod
    def from_example(cls, key: str, limits: Limits = LOCAL) -> Self:
        """Return the default analysis of the data set `key`, with fits bounded by `limits`."""
        return cls(AnalysisSpec(source=ExampleSource(key)), limits=limits)

    @property
    def spec(self) -> AnalysisSpec:
        return self._spec

    def update_spec[**P](
        self, edit: Callable[Concatenate[AnalysisSpec, P], AnalysisSpec], /, *args: P.args, **kwargs: P.kwargs
    ) -> None:
        """Replace `spec` with `edit(spec, *args, **kwargs)`, as one step of the undo history if that differs."""
        self._commit_spec(edit(self._spec, *args, **kwargs))

    @property
    def can_undo(self) -> bool:
        return bool(self._history.undo_stack)

    @property
    def can_redo(self) -> bool:
        return bool(self._history.redo_stack)

    def undo_change(self) -> None:
        """Revert the latest change, if there is one."""
        self._move_revision(self._history.undo_stack, self._history.redo_stack)

    def redo_change(self) -> None:
        """Apply the latest undone change again, if there is one."""
        self._move_revision(self._history.redo_stack, self._history.undo_stack)

    def clear_history(self) -> None:
        """Discard every undo and redo step."""
        self._history.undo_stack.clear()
        self._history.redo_stack.clear()

    def replace_data(self, file: DataFile) -> list[Note]:
        """Apply the analysis to `file`, another version of its table, and return notes on what no longer applies.

        Raises `DataError`, and changes nothing, if `file` is unreadable or has no possible target.
        """
        reading_notes: list[Note] = []
        if self.file:
            file, reading_notes = transfer_overrides(self.file, file)
        spec, notes = transfer_spec(self._spec, self.analysis, file)
        self._commit_spec(spec, file)
        return [*reading_notes, *notes]

    def release_memory(self) -> None:
        """Discard the parsed tables and the fit. They are computed again from the files' bytes when next used."""
        for file in self._files.values():
            file.release_table()
        if self._analysis:
            self._analysis.release_results()

    def attach_prediction_file(self, file: DataFile) -> None:
        """Use `file` as the rows to predict, reading its columns as the table's were read."""
        file = file.inherit_overrides(self.analysis.table)
        self._commit_spec(edits.update_prediction(self._spec, file=file.source), file)

    @property
    def files(self) -> Mapping[str, DataFile]:
        """The files that `spec` refers to, by `FileSource.file_id`."""
        return frozendict(self._files)

    @property
    def byte_count(self) -> int:
        """The size of the files, including those that only the undo history refers to."""
        revision = self._get_revision()
        return sum(map(len, revision.contents.values())) + self._history.count_retained_bytes(revision)

    @property
    def file(self) -> DataFile | None:
        """The file of the table, or None for an example."""
        source = self._spec.source
        return self._files[source.file_id] if isinstance(source, FileSource) else None

    @property
    def prediction_file(self) -> DataFile | None:
        source = self._spec.prediction.file
        return self._files[source.file_id] if source else None

    @property
    def table(self) -> DataTable | None:
        """The table, or None if its file cannot be parsed."""
        source = self._spec.source
        if isinstance(source, FileSource):
            return self._files[source.file_id].table
        if self._example_table is None or self._example_table.key != source.key:
            self._example_table = load_example(source.key, self._limits)
        return self._example_table

    @property
    def analysis(self) -> Analysis:
        """The current model and its results. Raises `DataError` if there is no table or no possible target."""
        if self._analysis is not None and self._analyzed_spec is self._spec:
            return self._analysis
        table = self.table
        if table is None:
            raise DataError(str(self.file and self.file.parse_result))
        analysis = Analysis.from_spec(self._spec, table)
        # An equal instance has the same results, and has already computed some of them.
        if self._analysis is None or analysis != self._analysis:
            self._analysis = analysis
        self._analyzed_spec = self._spec
        return self._analysis

    @property
    def comparison_spec(self) -> ComparisonSpec:
        return ComparisonSpec.from_spec(self._spec, self.analysis)

    @property
    def validation_result(self) -> ComparisonResult | None:
        """The cross-validation of the current rows and models, if it has been run."""
        result = self._validation_result
        return result if result and result.spec == self.comparison_spec else None

    @property
    def latest_test_result(self) -> ComparisonResult | None:
        """The scores from the latest opening of the test set, even if the rows or the target have changed since."""
        return self._test_result

    @property
    def test_result(self) -> ComparisonResult | None:
        """The latest test scores, while the training rows, test rows and target are unchanged. The models may differ."""
        result = self._test_result
        if result is None:
            return None
        current = self.comparison_spec
        tested = result.spec
        if (
            tested.table_key != current.table_key
            or tested.target != current.target
            or tested.split.seal_keywords != current.split.seal_keywords
            or (tested.excluded_rows ^ current.excluded_rows).difference(self.analysis.sealed_rows)
        ):
            return None
        return relabel_result(result, current)

    @property
    def is_test_result_current(self) -> bool:
        """Whether `test_result` scores every model of the comparison, so that another opening would add nothing."""
        result = self.test_result
        return result is not None and set(self.comparison_spec.models.values()) <= set(result.spec.models.values())

    def run_cross_validation(self, progress: ProgressCallback | None = None) -> None:
        """Compute `validation_result`, calling `progress` before each fit."""
        spec = self.comparison_spec
        self.record_validation_result(spec, spec.build_validation_task(self.analysis)(progress=progress))

    def record_validation_result(self, spec: ComparisonSpec, comparison: Comparison) -> None:
        """Store `comparison`, the cross-validation of `spec`."""
        self._validation_result = ComparisonResult(spec, comparison)

    def open_test_set(self, progress: ProgressCallback | None = None) -> None:
        """Compute `test_result`, calling `progress` before each fit, and record the opening in `spec`."""
        spec = self.comparison_spec
        self.record_test_result(spec, spec.build_test_task(self.analysis)(progress=progress))

    def record_test_result(self, spec: ComparisonSpec, comparison: Comparison) -> None:
        """Store `comparison`, the test scores of `spec`, and count the opening unless it repeats the latest one."""
        if self._test_result and self._test_result.spec == spec:
            return
        self._spec = edits.increment_test_open_count(self._spec)
        self._test_result = ComparisonResult(spec, comparison, self._spec.test_open_count)

    def build_prediction(self) -> PredictionResult | None:
        """Return the predictions that `spec` requests, or None if they need a file that is absent or unreadable."""
        file = self.prediction_file
        return build_prediction(self._spec.prediction, self.analysis, file.table if file else None)

    def build_export_bundle(self) -> ExportBundle:
        """Return the current results, without running a comparison."""
        prediction_error = ""
        try:
            prediction = self.build_prediction()
            if prediction and not len(prediction.predictions):
                prediction = None
        except DataError as error:
            prediction = None
            prediction_error = str(error)
        return ExportBundle(
            spec=self._spec,
            files=self.files,
            analysis=self.analysis,
            validation_result=self.validation_result,
            test_result=self.test_result,
            prediction=prediction,
            prediction_error=prediction_error,
        )

    def _get_revision(self) -> Revision:
        return Revision(self._spec, {file_id: file.content for file_id, file in self._files.items()})

    def _commit_spec(self, spec: AnalysisSpec, *new_files: DataFile) -> None:
        previous = self._get_revision()
        self._set_spec(spec, new_files)
        if self._spec != previous.spec:
            self._history.record_change(previous, self._get_revision())

    def _move_revision(self, from_stack: list[Revision], to_stack: list[Revision]) -> None:
        if not from_stack:
            return
        spec, contents = from_stack.pop()
        to_stack.append(self._get_revision())
        absent = [source for source in spec.file_sources if source.file_id not in self._files]
        self._set_spec(spec, [DataFile(source, contents[source.file_id], self._limits) for source in absent])

    def _set_spec(self, spec: AnalysisSpec, new_files: Iterable[DataFile]) -> None:
        self._files = self._select_files(spec, new_files)
        # The user has seen the test scores, whatever is reset or undone.
        if spec.test_open_count < self._spec.test_open_count:
            spec = replace(spec, test_open_count=self._spec.test_open_count)
        self._spec = spec

    def _select_files(self, spec: AnalysisSpec, new_files: Iterable[DataFile] = ()) -> dict[str, DataFile]:
        """Return the current files and `new_files` that `spec` refers to, each with the overrides in `spec`."""
        available = self._files | {file.source.file_id: file for file in new_files}
        files = {}
        for source in spec.file_sources:
            if source.file_id not in available:
                raise DataError(f"The analysis refers to {source.name}, but the project does not contain that file.")
            files[source.file_id] = available[source.file_id].with_overrides(source.overrides)
        return files
