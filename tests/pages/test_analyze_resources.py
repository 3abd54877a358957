"""Jobs, eviction and the memory budget on the Analyze page, without a browser."""

import gc
import weakref

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from pages.analyze import VIEWS
from regcore.project import Project, edits
from regview.server.job_pool import Job
from regview.server.resources import get_resources
from regview.workbench import jobs
from regview.workbench.session import FileAction, PendingFile
from tests.analyze_driver import AnalyzeDriver, make_file


def make_csv(row_count=60, column_count=3):
    values = np.random.default_rng(0).normal(size=(row_count, column_count))
    return pd.DataFrame(values).add_prefix("x").to_csv(index=False)


def list_button_labels(page):
    return [button.label for button in page.app.button]


@pytest.fixture
def pending_jobs(monkeypatch):
    """The submitted jobs, which never run. Every computation counts as long."""
    submitted = []

    def submit_task(task, byte_count):
        submitted.append(Job(task, byte_count))
        return submitted[-1]

    monkeypatch.setattr(jobs, "MAX_INLINE_SECONDS", 0)
    monkeypatch.setattr(get_resources().pool, "submit_task", submit_task)
    return submitted


def test_long_fit_is_canceled_by_model_change_and_by_button(pending_jobs):
    page = AnalyzeDriver(make_csv(), view="model")
    page.set_widget("selectbox", "model", "ridge")
    assert [job.is_active for job in pending_jobs] == [False, True]
    page.click_button("Cancel").run()
    assert "was canceled" in page.message_text
    assert [job.is_active for job in pending_jobs] == [False, False]
    assert not page.analysis.has_fit
    page.click_button("Fit the model")
    assert pending_jobs[2].is_active


def test_long_comparison_waits_for_click_and_is_canceled_from_another_step(pending_jobs):
    page = AnalyzeDriver(make_csv(), view="compare")
    assert not pending_jobs
    page.click_button("Run the comparison (15 fits)").open_step("model")
    assert pending_jobs[0].is_active
    page.set_widget("selectbox", "model", "ridge")
    assert not pending_jobs[0].is_active


def test_underestimated_comparison_gives_way_to_button(monkeypatch):
    monkeypatch.setattr(jobs, "_INLINE_TIMEOUT_SECONDS", 0)
    page = AnalyzeDriver(make_csv(), view="compare")
    assert page.project.validation_result is None
    assert "Run the comparison (15 fits)" in list_button_labels(page)


@pytest.mark.exhaustive
def test_worker_results_equal_inline_results(monkeypatch):
    def wait_for_jobs():
        for job in get_resources().pool.list_active_jobs():
            assert job.wait_until_ended(60)
        page.run()

    monkeypatch.setattr(jobs, "MAX_INLINE_SECONDS", 0)
    page = AnalyzeDriver(make_csv(), view="compare")
    page.project.update_spec(edits.update_split, is_sealed=True)
    for label in ("Run the comparison", "Open the test set"):
        page.run().click_button(label)
        wait_for_jobs()
    page.open_step("model")
    wait_for_jobs()
    assert page.analysis.has_fit
    page.assert_all_steps_valid()
    get_resources().pool.close_idle_workers()

    expected = Project(page.project.spec, [page.project.file])
    expected.run_cross_validation()
    expected.open_test_set()
    assert page.project.spec.test_open_count == 1
    assert_frame_equal(page.analysis.fit.terms, expected.analysis.fit.terms)
    assert_frame_equal(page.project.validation_result.comparison.scores, expected.validation_result.comparison.scores)
    assert_frame_equal(page.project.test_result.comparison.scores, expected.test_result.comparison.scores)


@pytest.mark.parametrize(
    "view", [view if view == "model" else pytest.param(view, marks=pytest.mark.exhaustive) for view in VIEWS]
)
def test_eviction_frees_table_and_fit_and_page_recomputes_them(view):
    page = AnalyzeDriver(make_csv(), view=view)
    texts = page.visible_texts
    references = [weakref.ref(page.analysis.table.frame), weakref.ref(page.analysis.fit.rows)]
    page.app.session_state["session_record"].release_tables()
    gc.collect()
    assert [reference() is None for reference in references] == [True, True]
    assert page.run().visible_texts == texts


def test_upload_past_budget_is_refused_and_leaves_open_analysis(monkeypatch):
    page = AnalyzeDriver(make_csv(), view="model")
    project = page.project
    monkeypatch.setattr(get_resources().budget, "limit_bytes", 1)
    page.session.pending_file = PendingFile(make_file(make_csv(8000), "large.csv"), FileAction.NEW_ANALYSIS)
    assert "large.csv was not opened. This server does not have enough free memory" in page.run().message_text
    assert page.session.pending_file is None
    assert page.project is project
    assert page.content
