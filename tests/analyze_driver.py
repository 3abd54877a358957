"""Drives the Analyze page without a browser."""

import html
import re
from copy import replace

import numpy as np
import plotly.graph_objects as go

from pages.analyze import VIEWS
from regcore.project import DataFile, FileSource, Project, edits
from regview.workbench.export.report import export_report
from regview.workbench.session import SESSION_KEY, WorkbenchSession, make_widget_key
from regview.workbench.steps.target_question import needs_target
from tests.page_driver import INVALID_NUMBER_PATTERN, PageDriver


def make_file(content, name="mine.csv"):
    return DataFile(FileSource(name), content.encode() if isinstance(content, str) else content)


class AnalyzeDriver(PageDriver):
    """The Analyze page at `link`, with `content`, text or bytes, already uploaded.

    If the page would ask for the target, the guess is accepted first, unless `asks_target`.
    """

    def __init__(self, content=None, *, asks_target=False, **link):
        project = Project.from_file(make_file(content)) if content else None
        if project and not asks_target and project.table and project.table.models_by_target and needs_target(project):
            project.update_spec(edits.replace_target, project.analysis.model, project.analysis.target)
            project.clear_history()
        super().__init__("analyze", {SESSION_KEY: WorkbenchSession(project)}, **link)

    def run(self):
        self.content = None
        return super().run()

    @property
    def session(self):
        return self.app.session_state[SESSION_KEY]

    @property
    def settings(self):
        return self.app.session_state["settings.analyze"]

    @property
    def project(self):
        return self.session.upload_project or self.session.example_project

    @property
    def analysis(self):
        return self.project.analysis

    @property
    def message_text(self):
        return html.unescape(re.sub("<.*?>", "", " ".join(self.messages)))

    def replace_spec(self, **changes):
        self.project.update_spec(replace, **changes)
        return self

    def open_step(self, view):
        self.settings.write_value("view", view, "data")
        return self.run()

    def get_widget(self, widget_type, name):
        return getattr(self.app, widget_type)(key=make_widget_key(name))

    def set_widget(self, widget_type, name, value):
        self.get_widget(widget_type, name).set_value(value)
        return self.run()

    def click_button(self, label_prefix):
        next(button for button in self.app.button if button.label.replace("\\", "").startswith(label_prefix)).click()
        return self.run()

    def click_key(self, name):
        self.get_widget("button", name).click()
        return self.run()

    def get_table(self, column):
        """Return the first table on the page that has `column`, indexed by its first column."""
        frame = next(element.value for element in self.app.dataframe if column in element.value)
        return frame.set_index(frame.columns[0])

    def assert_all_steps_valid(self):
        """Assert that each step shows a result or a message, and that figures, texts and the report are well formed."""
        for view in VIEWS:
            self.open_step(view)
            assert self.content or self.messages
            assert not [text for text in self.visible_texts if INVALID_NUMBER_PATTERN.search(text)], view
            for figure in self.frame["figures"] if self.content else []:
                layout = go.Figure(figure).layout
                assert all(np.diff(axis.range)[0] for axis in (layout.xaxis, layout.yaxis)), view
        if any(button.label == "Report (HTML)" for button in self.app.get("download_button")):
            report, _, _ = export_report(self.project.build_export_bundle()).partition("<h2>Code")
            assert not re.search(r"\b(nan|inf|None)\b", re.sub("<.*?>", " ", report))
