"""A project as a JSON manifest and the bytes of its files: what browser storage and a project file both hold."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Self

import msgspec
import pandas as pd

from regcore.analysis import Comparison
from regcore.errors import DataError
from regcore.limits import LOCAL, Limits
from regcore.models.spec import ModelSpec
from regcore.notes import Note
from regcore.project.data import DataFile
from regcore.project.evaluation import ComparisonResult, ComparisonSpec
from regcore.project.immutable import FrozenSpec
from regcore.project.project import Project
from regcore.project.spec import AnalysisSpec, decode_spec, decode_versioned_json, encode_spec

FORMAT_VERSION = 1

type Digest = Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{64}\Z")]


@dataclass(frozen=True)
class ProjectSnapshot:
    """The JSON of a `Manifest`, and the `contents` of its files by SHA-256 hex digest."""

    manifest: bytes
    contents: Mapping[str, bytes]


class StoredTestResult(FrozenSpec, frozen=True, kw_only=True):
    """The `ComparisonResult` of a test set. Unlike other results it is stored, because scoring again is an opening.

    scores: by measure and then by model. None is NaN.
    """

    spec: ComparisonSpec
    scores: Annotated[dict[str, dict[str, float | None]], msgspec.Meta(min_length=1)]
    row_count: int
    notes: tuple[Note, ...]
    test_open_count: Annotated[int, msgspec.Meta(ge=1)]

    @classmethod
    def from_result(cls, result: ComparisonResult) -> Self:
        """Return the stored form of `result`."""
        comparison = result.comparison
        scores = {
            str(measure): {str(name): None if math.isnan(score) else float(score) for name, score in column.items()}
            for measure, column in comparison.scores.items()
        }
        return cls(
            spec=result.spec,
            scores=scores,
            row_count=comparison.n,
            notes=comparison.notes,
            test_open_count=result.test_open_count,
        )

    def to_result(self) -> ComparisonResult:
        """Return the result that this record was made from."""
        scores = pd.DataFrame(self.scores, dtype=float).rename_axis("model")
        folds = scores.iloc[:, :1].T.set_axis(pd.RangeIndex(1, 2))
        return ComparisonResult(self.spec, Comparison(scores, folds, self.row_count, self.notes), self.test_open_count)


class Manifest(FrozenSpec, frozen=True, kw_only=True):
    """Everything in a project but the bytes of its files.

    spec: the JSON of the `AnalysisSpec`, which has its own `format_version`.
    digests: by `FileSource.file_id`.
    resolved_model: the current model when the project was saved, in case another release has other defaults.
    """

    format_version: Annotated[int, msgspec.Meta(ge=1)] = FORMAT_VERSION
    spec: msgspec.Raw
    digests: dict[str, Digest]
    test_result: StoredTestResult | None = None
    resolved_model: ModelSpec | None = None


def create_snapshot(project: Project, resolved_model: ModelSpec | None = None) -> ProjectSnapshot:
    """Return the state of `project`, with `resolved_model` as in `Manifest`. No table is parsed."""
    test_result = project.latest_test_result
    manifest = Manifest(
        spec=msgspec.Raw(encode_spec(project.spec)),
        digests={file_id: file.digest for file_id, file in project.files.items()},
        test_result=StoredTestResult.from_result(test_result) if test_result else None,
        resolved_model=resolved_model,
    )
    contents = {file.digest: file.content for file in project.files.values()}
    return ProjectSnapshot(msgspec.json.encode(manifest), contents)


def decode_manifest(content: bytes) -> tuple[Manifest, AnalysisSpec]:
    """Return the manifest in the JSON `content`, and its specification. Raises `DataError` if invalid or newer."""
    manifest = decode_versioned_json(content, Manifest, FORMAT_VERSION, "project")
    spec = decode_spec(bytes(manifest.spec))
    if manifest.digests.keys() != {source.file_id for source in spec.file_sources}:
        raise DataError("This is not a valid project: its digests do not match the files of its analysis.")
    return manifest, spec


def list_digests(manifest: bytes) -> list[str]:
    """Return the keys of `ProjectSnapshot.contents` that the JSON `manifest` needs."""
    return sorted(set(decode_manifest(manifest)[0].digests.values()))


def restore_project(snapshot: ProjectSnapshot, limits: Limits = LOCAL) -> Project:
    """Return the project in `snapshot`, bounded by `limits`. No table is parsed.

    Raises `DataError` if the manifest is invalid or newer, or if a file is absent or differs from its digest.
    """
    manifest, spec = decode_manifest(snapshot.manifest)
    files = []
    for source in spec.file_sources:
        digest = manifest.digests[source.file_id]
        file = DataFile(source, snapshot.contents.get(digest, b""), limits)
        if file.digest != digest:
            raise DataError(f"The project's copy of {source.name} is missing or damaged. Open another copy of it.")
        files.append(file)
    return Project(spec, files, limits, manifest.test_result.to_result() if manifest.test_result else None)
