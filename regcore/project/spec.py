"""`AnalysisSpec`: the complete, immutable description of an analysis, and its JSON form."""

from enum import StrEnum
from typing import Annotated, Any, Literal

import msgspec

from regcore.errors import DataError
from regcore.models.spec import ModelSpec
from regcore.project.choices import ModelChoices
from regcore.project.immutable import FrozenSpec
from regcore.project.sources import ExampleSource, FileSource

FORMAT_VERSION = 1

MAX_KEPT_MODELS = 6
MAX_SCATTER_PLOTS = 4
MIN_FOLD_COUNT = 2
MAX_FOLD_COUNT = 20
MAX_SPLIT_SEED = 999_999
TEST_FRACTION = 0.2
RESAMPLE_COUNTS = (200, 1000, 2000, 10_000)


class SplitSpec(FrozenSpec, frozen=True, kw_only=True):
    """The division of rows into cross-validation folds and, if `is_sealed`, a test set.

    `group` and `time` are as in `analysis.compare`: None for both follows the data, and `time=False` shuffles.
    """

    fold_count: Annotated[int, msgspec.Meta(ge=MIN_FOLD_COUNT, le=MAX_FOLD_COUNT)] = 5
    seed: Annotated[int, msgspec.Meta(ge=0, le=MAX_SPLIT_SEED)] = 0
    group: str | None = None
    time: str | bool | None = None
    is_sealed: bool = False

    @property
    def grouping_keywords(self) -> dict[str, Any]:
        """`group` and `time` as keywords, where they are set."""
        keywords = {"group": self.group, "time": self.time}
        return {name: value for name, value in keywords.items() if value not in (None, False)}

    @property
    def compare_keywords(self) -> dict[str, Any]:
        """The keywords of `analysis.compare`."""
        return {"folds": self.fold_count, "seed": self.seed, **(self.grouping_keywords or {"time": False})}

    @property
    def seal_keywords(self) -> dict[str, Any]:
        """The keywords of `analysis.seal`, or none if there is no test set."""
        if not self.is_sealed:
            return {}
        return {"share": TEST_FRACTION, "seed": self.seed, **self.grouping_keywords}


class DiagnosticsSpec(FrozenSpec, frozen=True, kw_only=True):
    """The keywords of `diagnostics.diagnose`, with a column name as `group`. None infers a value from the table."""

    time_ordered: bool | None = None
    group: str | None = None


class InferenceMethod(StrEnum):
    """A test or table of estimates, in menu order. The values appear in links."""

    ANOVA = "anova"
    JOINT = "joint"
    HYPOTHESIS = "hypothesis"
    MEANS = "means"
    EFFECTS = "effects"
    SLOPES = "slopes"
    BOOTSTRAP = "bootstrap"
    PERMUTATION = "permutation"


class InferenceSpec(FrozenSpec, frozen=True, kw_only=True):
    """The selected `method`, and every method's inputs. A choice that the model does not offer takes a default.

    joint_terms, permuted_term: rows of `inference.compute_anova`.
    factors: the categories whose combinations have marginal means.
    """

    method: InferenceMethod | None = None
    anova_type: Literal[1, 2, 3] = 2
    joint_terms: tuple[str, ...] = ()
    hypothesis: str = ""
    factors: tuple[str, ...] = ()
    adjustment: Literal["tukey", "holm", "none"] = "tukey"
    slope_predictor: str | None = None
    moderator: str | None = None
    permuted_term: str | None = None
    resample_count: Annotated[int, msgspec.Meta(ge=RESAMPLE_COUNTS[0], le=RESAMPLE_COUNTS[-1])] = 2000
    seed: Annotated[int, msgspec.Meta(ge=0, le=MAX_SPLIT_SEED)] = 0


class PredictionInput(StrEnum):
    """The origin of the rows to predict. The values appear in links."""

    TYPED_VALUES = "typed"
    BLANK_TARGETS = "blank"
    FILE = "file"


class PredictionSpec(FrozenSpec, frozen=True, kw_only=True):
    """The rows to predict, and the `level` of their intervals.

    input: None selects the rows with a blank target if there are any, and otherwise `typed_values`.
    typed_values: by predictor, a number, a category or an ISO 8601 date. Other predictors take typical values.
    """

    input: PredictionInput | None = None
    level: Annotated[float, msgspec.Meta(gt=0, lt=1)] = 0.95
    typed_values: frozendict[str, str | float] = frozendict()
    file: FileSource | None = None


class PlotSpec(FrozenSpec, frozen=True, kw_only=True):
    """The columns to plot, which affect no result. None selects them from the model's predictors."""

    scatter_columns: Annotated[tuple[str, ...], msgspec.Meta(max_length=MAX_SCATTER_PLOTS)] | None = None
    effect_predictor: str | None = None


class AnalysisSpec(FrozenSpec, frozen=True, kw_only=True):
    """Every choice in an analysis. With the bytes of its files, it determines every result.

    excluded_rows: index labels of the table.
    kept_models: earlier models, retained for comparison.
    alternative_models: the names of other models to compare on the current predictors. None selects the defaults.
    test_open_count: the number of times that the test set has been scored. In a `Project` it never decreases.
    """

    format_version: Annotated[int, msgspec.Meta(ge=1)] = FORMAT_VERSION
    source: ExampleSource | FileSource
    excluded_rows: frozenset[int] = frozenset()
    current_model: ModelChoices = ModelChoices()
    kept_models: Annotated[tuple[ModelSpec, ...], msgspec.Meta(max_length=MAX_KEPT_MODELS)] = ()
    alternative_models: tuple[str, ...] | None = None
    split: SplitSpec = SplitSpec()
    test_open_count: Annotated[int, msgspec.Meta(ge=0)] = 0
    diagnostics: DiagnosticsSpec = DiagnosticsSpec()
    prediction: PredictionSpec = PredictionSpec()
    plots: PlotSpec = PlotSpec()
    inference: InferenceSpec = InferenceSpec()

    @property
    def file_sources(self) -> list[FileSource]:
        """The files that this specification refers to."""
        return [source for source in (self.source, self.prediction.file) if isinstance(source, FileSource)]


class _VersionHeader(msgspec.Struct):
    format_version: int


def encode_spec(spec: AnalysisSpec) -> bytes:
    """Return `spec` as JSON."""
    return msgspec.json.encode(spec)


def decode_spec(content: bytes) -> AnalysisSpec:
    """Return the specification in the JSON `content`. Raises `DataError` if it is invalid or has a newer format."""
    return decode_versioned_json(content, AnalysisSpec, FORMAT_VERSION, "analysis")


def decode_versioned_json[Record](content: bytes, record_type: type[Record], max_version: int, noun: str) -> Record:
    """Return the JSON `content` as `record_type`.

    Raises `DataError`, which calls it `noun`, if it is invalid or its `format_version` exceeds `max_version`.
    """
    try:
        # The version is read first, because a newer format may fail validation for reasons that would mislead.
        version = msgspec.json.decode(content, type=_VersionHeader).format_version
        if version > max_version:
            raise DataError(
                f"This {noun} has format_version {version}, and this release reads up to {max_version}. "
                "Upgrade Regression Lab to open it."
            )
        return msgspec.json.decode(content, type=record_type)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise DataError(f"This is not a valid {noun}: {error}") from None
