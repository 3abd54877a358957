"""Run a lesson's page file without Streamlit, to list a view's controls and readouts."""

from collections.abc import Mapping
from dataclasses import dataclass

from regview.catalog import load_page_module
from regview.lessons.context import LessonContext
from regview.live.frame import Readout, ViewFrame
from regview.state.control_group import ControlSpec
from regview.state.controls import Slider
from regview.state.upload import UPLOAD_SESSION_KEY, Upload


@dataclass(frozen=True)
class ViewDescription:
    """One view under one link. `controls` and `sliders` are keyed by URL key, and `readouts` by label.

    `ignored` lists the link's parameters that no control accepted, as "name=value".
    """

    controls: dict[str, ControlSpec]
    sliders: dict[str, Slider]
    readouts: dict[str, Readout]
    ignored: list[str]
    frame: ViewFrame
    context: LessonContext


def define_lesson(context: LessonContext) -> None:
    """Declare the tabs of the lesson of `context`, and then the selected view."""
    view = context.select_view(context.page.views)
    load_page_module(context.page.path).define_view(context, view)


def describe_view(path: str, link: Mapping[str, str] | None = None, upload: Upload | None = None) -> ViewDescription:
    """Describe the lesson `path` under the query parameters in `link`, with `upload` as the visitor's table.

    Raises DataError if the view cannot be drawn on the selected data.
    """
    context = LessonContext(path, {UPLOAD_SESSION_KEY: upload})
    context.settings.load_link(link or {})
    context.scenes.chosen_index  # noqa: B018  Reading it validates the `scene` and `answer` parameters.
    define_lesson(context)
    context.close_changed_scene()
    controller = context.controller
    assert controller, f"pages/{path}.py did not call show_live_view"
    frame = controller.view()
    if not isinstance(frame, ViewFrame):
        assert controller.primary_slider, f"a view of pages/{path}.py returns a function but has no primary_slider"
        frame = frame(controller.primary_slider.value)
    sliders = [controller.primary_slider, *controller.sliders, *controller.collapsed_sliders]
    return ViewDescription(
        controls={
            spec.name: spec for group in (context.tabs, context.toolbar, context.options) for spec in group.specs
        },
        sliders={slider.name: slider for slider in sliders if slider},
        readouts={readout.label: readout for readout in frame.readouts},
        ignored=context.settings.collect_ignored(),
        frame=frame,
        context=context,
    )
