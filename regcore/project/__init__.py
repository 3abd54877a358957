"""An analysis as data: its specification, the edits to it, and the results that derive from it."""

from regcore.project.archive import encode_project, load_project, save_project
from regcore.project.choices import ModelChoices
from regcore.project.data import DataFile, DataTable
from regcore.project.evaluation import ComparisonResult, ComparisonSpec
from regcore.project.prediction import PredictionResult
from regcore.project.project import ExportBundle, Project
from regcore.project.results import Analysis
from regcore.project.snapshot import ProjectSnapshot, create_snapshot, list_digests, restore_project
from regcore.project.sources import ExampleSource, FileSource
from regcore.project.spec import (
    AnalysisSpec,
    DiagnosticsSpec,
    InferenceMethod,
    InferenceSpec,
    PlotSpec,
    PredictionInput,
    PredictionSpec,
    SplitSpec,
    decode_spec,
    encode_spec,
)

__all__ = [
    "Analysis",
    "AnalysisSpec",
    "ComparisonResult",
    "ComparisonSpec",
    "DataFile",
    "DataTable",
    "DiagnosticsSpec",
    "ExampleSource",
    "ExportBundle",
    "FileSource",
    "InferenceMethod",
    "InferenceSpec",
    "ModelChoices",
    "PlotSpec",
    "PredictionInput",
    "PredictionResult",
    "PredictionSpec",
    "Project",
    "ProjectSnapshot",
    "SplitSpec",
    "create_snapshot",
    "decode_spec",
    "encode_project",
    "encode_spec",
    "list_digests",
    "load_project",
    "restore_project",
    "save_project",
]
