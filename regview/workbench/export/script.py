"""A script and a notebook that reproduce an analysis from its original file.

The user's text appears only in Python literals made by `repr`: never in a comment, an identifier or a Markdown cell.
"""

import json
from collections.abc import Mapping
from datetime import date
from typing import Any, NamedTuple

from regcore.project import (
    Analysis,
    ComparisonSpec,
    DiagnosticsSpec,
    ExampleSource,
    ExportBundle,
    FileSource,
    PredictionInput,
    PredictionResult,
)
from regcore.project.inference_choices import InferenceCall, InferenceChoices, list_exported_calls
from regcore.project.model_pairs import PairComparison

_INTRODUCTION = "An analysis from Regression Lab. Run it in the folder that holds the data file."
_IMPORTS = """import pandas as pd

import regcore
from regcore import analysis, diagnostics, inference

pd.set_option("display.width", 200, "display.max_columns", 50, "display.precision", 10)"""
_PRINT_FIT = """print(fit.terms.to_string())
for name, value in fit.summary.items():
    print(f"{name}: {value}")
for note in fit.notes:
    print(note.message)"""
_PRINT_TEST = "print(result.method, result.statistic, result.df, result.df_residual, result.p_value)"
_KERNEL = frozendict(name="python3", display_name="Python 3", language="python")


class _Section(NamedTuple):
    heading: str
    lines: list[str]

    @property
    def code(self) -> str:
        return "\n".join(self.lines)


def export_script(bundle: ExportBundle) -> str:
    """Return Python source that reproduces the results in `bundle`."""
    sections = [f"# {section.heading}\n{section.code}" for section in _build_sections(bundle)]
    return "\n\n".join([f'"""{_INTRODUCTION}"""', _IMPORTS, *sections]) + "\n"


def export_notebook(bundle: ExportBundle) -> str:
    """Return the script for `bundle` as a Jupyter notebook, with a cell for each section."""
    pairs = [(_INTRODUCTION, _IMPORTS), *((f"## {item.heading}", item.code) for item in _build_sections(bundle))]
    cells: list[dict[str, Any]] = []
    for markdown, code in pairs:
        cells.append({"cell_type": "markdown", "source": markdown})
        cells.append({"cell_type": "code", "source": code, "execution_count": None, "outputs": []})
    notebook = {
        "cells": [cell | {"id": f"cell-{index}", "metadata": {}} for index, cell in enumerate(cells)],
        "metadata": {"kernelspec": dict(_KERNEL)},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(notebook, indent=1)


def _build_sections(bundle: ExportBundle) -> list[_Section]:
    spec = bundle.spec
    sections = [_build_reading_section(bundle)]
    if spec.split.is_sealed:
        call = _format_call("analysis.seal", "frame", **spec.split.seal_keywords)
        sections.append(_Section("Seal the test set", [f"sealed = {call}", "frame = frame.drop(sealed)"]))
    if spec.excluded_rows:
        lines = [f"excluded = {sorted(spec.excluded_rows)}", "frame = frame[~frame.index.isin(excluded)]"]
        sections.append(_Section("Exclude rows", lines))
    sections.append(_Section("Summarize", ["print(analysis.describe(frame).to_string())"]))
    sections.append(_build_fit_section(bundle.analysis))
    if bundle.analysis.checks:
        sections.append(_build_check_section(bundle.analysis.diagnostics))
    results = bundle.analysis.inference_results
    if calls := list_exported_calls(InferenceChoices(bundle.analysis.fit, spec.inference), results):
        sections.append(_build_inference_section(calls))
    for number, model in enumerate(spec.kept_models, start=1):
        if model in results:
            sections.append(_build_pair_section(number, results[model]))
    if bundle.validation_result:
        sections.append(_build_comparison_section(bundle.validation_result.spec))
    if bundle.test_result:
        sections.append(_build_test_section(bundle.test_result.spec))
    if bundle.prediction:
        sections.append(_build_prediction_section(bundle, bundle.prediction))
    return sections


def _build_reading_section(bundle: ExportBundle) -> _Section:
    source = bundle.spec.source
    if isinstance(source, ExampleSource):
        lines = [
            "from regcore import datasets\n",
            f"frame = datasets.load({source.key!r}).frame",
            "frame.index += 1  # Number the rows from 1",
        ]
    else:
        lines = [
            f"table = {_format_read_call(bundle, source)}",
            "frame = table.frame.set_axis(table.lines)  # Number the rows as the file does",
        ]
    return _Section("Read the data", [*lines, "everything = frame"])


def _build_fit_section(analysis: Analysis) -> _Section:
    keywords = {**analysis.model.to_keywords(), **analysis.tuning_keywords}
    function = "analysis.fit" if analysis.tuning_keywords else "regcore.fit"
    arguments = [f"    {name}={value!r}," for name, value in keywords.items()]
    return _Section("Fit the model", [f"fit = {function}(", "    frame,", *arguments, ")", _PRINT_FIT])


def _build_check_section(diagnostics: DiagnosticsSpec) -> _Section:
    arguments = ["fit"]
    if diagnostics.time_ordered:
        arguments.append("time_ordered=True")
    if diagnostics.group is not None:
        arguments.append(f"group=frame[{diagnostics.group!r}]")
    lines = [
        "print(fit.anova.to_string())",
        "print(fit.vif.to_string())",
        f"checks = {_format_call('diagnostics.diagnose', *arguments)}",
        "for check in checks.values():",
        '    print(f"{check.title}: {check.verdict}. {check.sentence}")',
    ]
    return _Section("Check it", lines)


def _build_inference_section(calls: list[InferenceCall]) -> _Section:
    lines = []
    for call in calls:
        expression = _format_call(f"inference.{call.function}", "fit", **call.keywords)
        if call.function in ("evaluate_hypothesis", "permute_term"):
            lines += [f"result = {expression}", _PRINT_TEST]
        else:
            lines.append(f"print({expression}.to_string())")
    return _Section("Test it", lines)


def _build_pair_section(number: int, comparison: PairComparison) -> _Section:
    rows = f"frame.drop({comparison.dropped_rows})" if comparison.dropped_rows else "frame"
    fits = [f"    {_format_call('regcore.fit', 'rows', **model.to_keywords())}," for model in comparison.models]
    lines = [f"rows = {rows}", "pair = [", *fits, "]"]
    if comparison.criteria is not None:
        lines.append('print(pd.DataFrame([item.summary for item in pair], ["kept", "current"])[["aic", "bic"]])')
    if comparison.test:
        index = comparison.reduced_index
        lines += [f"result = inference.compare_nested(pair[{index}], pair[{1 - index}])", _PRINT_TEST]
    return _Section(f"Compare with kept model {number}", lines)


def _build_comparison_section(spec: ComparisonSpec) -> _Section:
    call = _format_call("analysis.compare", "frame", "models", **spec.split.compare_keywords)
    lines = [*_format_models("models", spec), f"comparison = {call}", "print(comparison.scores)"]
    return _Section("Compare models", lines)


def _build_test_section(spec: ComparisonSpec) -> _Section:
    arguments = ["frame", "everything.loc[sealed]", "tested_models"]
    call = _format_call("analysis.score_test", *arguments, **spec.split.grouping_keywords)
    lines = [*_format_models("tested_models", spec), f"test = {call}", "print(test.scores)"]
    return _Section("Score the test set", lines)


def _format_models(variable: str, spec: ComparisonSpec) -> list[str]:
    entries = [f"    {name!r}: {keywords!r}," for name, keywords in spec.model_keywords.items()]
    return [f"{variable} = {{", *entries, "}"]


def _build_prediction_section(bundle: ExportBundle, prediction: PredictionResult) -> _Section:
    file_source = bundle.spec.prediction.file
    if prediction.input is PredictionInput.FILE and file_source:
        lines = [f"second = {_format_read_call(bundle, file_source)}", "new = second.frame.set_axis(second.lines)"]
        if prediction.renamed_columns:
            lines.append(f"new = new.rename(columns={dict(prediction.renamed_columns)!r})")
    elif prediction.input is PredictionInput.BLANK_TARGETS:
        lines = [f"new = everything[everything[{bundle.analysis.target!r}].isna()]"]
    else:
        lines = [f"new = pd.DataFrame([{_convert_dates(prediction.typed_row)!r}], index=[1])"]
    lines += [f"predictions = analysis.predict(fit, new, level={prediction.level})", "print(predictions)"]
    return _Section("Predict", lines)


def _convert_dates(row: Mapping[str, Any]) -> dict[str, Any]:
    return {name: str(value) if isinstance(value, date) else value for name, value in row.items()}


def _format_read_call(bundle: ExportBundle, source: FileSource) -> str:
    content = bundle.files[source.file_id].content
    argument = f"{content.decode()!r}.encode()" if source.is_pasted else repr(source.name)
    return _format_call("regcore.read_table", argument, **source.overrides)


def _format_call(function: str, /, *expressions: str, **keywords: Any) -> str:
    """Return a call of `function` with the source code `expressions`, and with `keywords` as literals."""
    arguments = [*expressions, *(f"{name}={value!r}" for name, value in keywords.items())]
    return f"{function}({', '.join(arguments)})"
