"""The sentences of the data, linear and diagnostics lessons agree with their numbers, across data and control ranges."""

import itertools
import re

import numpy as np
import pandas as pd
import pytest

from regcore import DataError
from regcore.diagnostics import FAULTS
from regcore.diagnostics.faults import generate_clean_data
from regcore.teaching.generator import OUTLIER_SHIFT, GeneratorSpec, draw_sample
from regview.formatting import format_number
from regview.lessons.diagnostics.remedy_kinds import RemedyKind, suggest_remedies
from regview.lessons.diagnostics.view_model import DiagnosticsViewModel
from regview.lessons.introspection import describe_view
from regview.live.frame import ViewFrame
from regview.state.upload import Upload
from tests.pages.scene_helpers import parse_number
from tests.pages.test_lesson_contract import DEGENERATE_TABLES

NUMBER = r"(−?[\d,]*\d(?:\.\d+)?)(?![\d.,]*×)"
UPLOADS = {title: Upload("table.csv", pd.DataFrame(table), title) for title, table in DEGENERATE_TABLES.items()}
LINEAR_DATA = ["salary", "paper", "wages", "auto", "penguins", "anscombe", "longley", "diabetes", *UPLOADS]
DIAGNOSTICS_DATA = [*FAULTS, "auto", "wages", "penguins", "engel", "stars", "longley", *UPLOADS]


def sample_cases(values, default_value):
    return [pytest.param(value, marks=() if value == default_value else pytest.mark.exhaustive) for value in values]


def iter_frames(path, link, stride):
    """Yield the sentence, the readout values and the frame at every `stride`th position of the primary slider."""
    upload = UPLOADS.get(link.get("data"))
    try:
        controller = describe_view(path, link | {"data": "upload"} if upload else link, upload).context.controller
        view = controller.view()
        frames = [view] if isinstance(view, ViewFrame) else list(map(view, controller.primary_slider.values[::stride]))
    except DataError:
        return
    for frame in frames:
        assert not re.search(r"undefined|\bnan\b|\binf\b", frame.sentence), (link, frame.sentence)
        yield frame.sentence, {readout.label: readout.value for readout in frame.readouts}, frame


def assert_quoted(pattern, sentence, expected, tolerance=0.006):
    """If `sentence` matches `pattern`, in which # is a number, check that number against `expected`."""
    if match := re.search(pattern.replace("#", NUMBER), sentence):
        assert parse_number(match[1]) == pytest.approx(expected, rel=tolerance, abs=1e-9), sentence


@pytest.mark.parametrize(
    ("row_count", "rate", "expected"), [(100, 0.05, 5), (20, 0.2, 4), (140, 0.07, 10), (5, 0.01, 0)]
)
def test_outlier_rate_is_share_of_sample(row_count, rate, expected):
    for seed in range(20):
        clean = draw_sample(GeneratorSpec(row_count=row_count, seed=seed))
        shifts = (
            draw_sample(GeneratorSpec(row_count=row_count, outlier_rate=rate, seed=seed)).unit_noise - clean.unit_noise
        )
        assert np.isclose(abs(shifts), OUTLIER_SHIFT).sum() == expected


@pytest.mark.parametrize("shape", sample_cases(["line", "quadratic", "sine", "decay", "step"], "sine"))
def test_data_sentences(shape):
    for kind, groups, row_count in itertools.product(["gaussian", "funnel"], "13", ["5", "600"]):
        link = {"shape": shape, "kind": kind, "groups": groups, "n": row_count}
        for sentence, values, _ in iter_frames("data", link, 10):
            match_count = int(values["Exact matches"].split()[0])
            assert ("hits none" in sentence) == (match_count == 0)
            assert ("With no noise" in sentence) == (values["Noise variance"] == 0)
            assert_quoted("hits only #", sentence, match_count)
            assert_quoted("noise variance, #", sentence, values["Noise variance"])
        mean = GeneratorSpec(shape).compute_conditional_mean(5)
        for offset in (0, 0.04, 3):
            for sentence, values, _ in iter_frames("data", link | {"view": "slice", "guess": str(mean + offset)}, 10):
                risk, min_risk = values["Your expected MSE"], values["Best expected MSE"]
                assert ("is as good as" in sentence) == (format_number(risk) == format_number(min_risk))
                assert "almost as good" not in sentence or risk < 1.01 * min_risk
                assert_quoted("squared error of #", sentence, risk)
                assert_quoted("# for being", sentence, risk - min_risk)
                assert_quoted("for being #", sentence, offset)


@pytest.mark.parametrize("intercept", "10")
@pytest.mark.parametrize("data", sample_cases(LINEAR_DATA, "paper"))
def test_linear_sentences(data, intercept):
    link = {"data": data, "intercept": intercept}
    for view in ({"best": "1"}, {"view": "bowl"}):
        for sentence, values, _ in iter_frames("linear", link | view, 3):
            sse, min_sse = values["Your SSE"], values["Best SSE"]
            assert ("no error at all" in sentence) == (min_sse == 0)
            assert "as good as any" not in sentence or sse < 1.001 * min_sse
            assert_quoted("is # times", sentence, sse / (min_sse or 1), 0.05)
            assert "smaller slope" not in sentence or values["dSSE/dslope"] > 0
            assert "larger slope" not in sentence or values["dSSE/dslope"] < 0
            if intercept == "0" and "no longer helps" in sentence:
                assert sse == pytest.approx(min_sse, rel=1e-3)
    for sentence, values, _ in iter_frames("linear", link | {"view": "predict"}, 20):
        assert_quoted(r"On the best line, .*? is # .*lower where", sentence, -values["Slope"])
        assert_quoted(r"On the best line, .*? is # .*higher where", sentence, values["Slope"])
        assert_quoted("= 0 it is #", sentence, values["Intercept"])
    for sentence, values, _ in iter_frames("linear", link | {"view": "predict", "reverse": "1"}, 200):
        if intercept == "1":
            assert_quoted("it is −?# both ways", sentence, abs(values["R²"]) ** 0.5)
    for sentence, values, _ in iter_frames("linear", link | {"view": "resample"}, 16):
        covered_count, sample_count = map(int, re.search(r"in (\d+) of (\d+)", sentence).groups())
        assert parse_number(values["Intervals that cover"][:-1]) == pytest.approx(
            100 * covered_count / sample_count, abs=0.06
        )
    for _, values, _ in iter_frames("linear", link | {"view": "likelihood"}, 20):
        assert values["Your log-likelihood"] <= values["Best log-likelihood"] + 1e-6
    for _, values, _ in iter_frames("linear", link | {"view": "bowl", "show": "angles"}, 20):
        assert 0.999 * values["Least loss"] <= values["Your loss"] <= 1.001 * values["Greatest loss"]
    for show in ("others", "trough", "matrices"):
        for sentence, values, _ in iter_frames("linear", link | {"view": "bowl", "show": show}, 60):
            assert "all slopes tie" not in sentence or values["dSSE/dslope"] == 0


@pytest.mark.parametrize("title", sample_cases(UPLOADS, "exact line"))
def test_plane_holds_predictor_fixed_only_if_both_slopes_exist(title):
    try:
        frame = describe_view("linear", {"view": "plane", "plane_data": "upload"}, UPLOADS[title]).frame
    except DataError:
        return
    assert ("held fixed" in frame.sentence) == np.isfinite([readout.value for readout in frame.readouts[:2]]).all()


@pytest.mark.parametrize("data", sample_cases(DIAGNOSTICS_DATA, "longley"))
def test_diagnostics_sentences(data):
    link = {"fault": data} if data in FAULTS else {"data": data, "ordered": "1"}
    for sentence, values, _ in iter_frames("diagnostics", link, 4):
        if {"Caution", "Problem"} & {*values.values()}:
            assert not re.search("No check raises|too faint", sentence)
    for remedy in {*RemedyKind} - {RemedyKind.NONE, RemedyKind.HC3}:
        for sentence, values, _ in iter_frames("diagnostics", link | {"view": "remedy", "remedy": remedy.value}, 5):
            before, after = ({*values[f"Alarms {stage}"].split(", ")} - {"no alarm"} for stage in ("before", "after"))
            if match := re.search(r"clears the (.*?) alarms?\.", sentence):
                assert {*re.findall(r"\w+", match[1])} - {"and"} <= before - after, sentence
            assert "No alarm is left" not in sentence or not after
            assert "There was no alarm" not in sentence or not before
            assert "What is left" not in sentence or before & after
            assert "A new alarm" not in sentence or after - before


@pytest.mark.parametrize("seed", sample_cases(range(10), 0))
@pytest.mark.parametrize(("fault", "remedy", "title"), [("funnel", "weights", "spread"), ("time", "ar1", "time")])
def test_suggested_remedy_clears_alarm(fault, remedy, title, seed):
    link = {"view": "remedy", "fault": fault, "remedy": remedy, "seed": str(seed), "strength": "0.8"}
    view = describe_view("diagnostics", link)
    assert title in view.readouts["Alarms before"].value
    assert title not in view.readouts["Alarms after"].value
    sample = view.context.select_data({"faults": generate_clean_data})
    assert remedy in suggest_remedies(DiagnosticsViewModel(sample, fault, seed, "group", is_time_ordered=True), 0.8)
