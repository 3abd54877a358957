"""Applies the browser's events to a view's controls, and decides which frames to compute and send."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from regcore import DataError
from regview.activities.scene_state import SceneState
from regview.figures.palette import GUESS_STYLE, LIGHT_TO_DARK_COLORS
from regview.figures.template import PLOTLY_TEMPLATE
from regview.live.frame import FrameFunction, ViewFrame, ViewFunction
from regview.live.frame_cache import get_cached_frames
from regview.live.lasso import find_enclosed_rows
from regview.live.serialization import encode_frames, encode_packet, serialize_frame
from regview.live.session import Event, EventKind, LiveSession
from regview.state.controls import MAX_EDIT_COUNT, EditablePoints, RowSet, Slider, parse_finite
from regview.state.settings import Settings

type DragHandler = Callable[[int, float, float], None]  # Receives the handle's index within its trace, x and y.

_PRESENTATION_SCALE = 1.4
_SCENE_SETTING_NAMES = frozenset({"scene", "answer"})


class SliderRole(StrEnum):
    """Where the browser places a slider."""

    PRIMARY = "primary"
    SECONDARY = "secondary"
    COLLAPSED = "collapsed"


@dataclass(frozen=True, kw_only=True)
class LiveViewController:
    """A view and its controls. See `PageLayout.show_live_view`.

    The browser keeps its zoom until `zoom_key` changes. `upload_key` identifies the visitor's own data if the view
    shows them, and is otherwise empty.
    """

    page_path: str
    settings: Settings
    view: ViewFunction
    zoom_key: str
    upload_key: str = ""
    is_presenting: bool = False
    primary_slider: Slider | None = None
    sliders: Sequence[Slider] = ()
    collapsed_sliders: Sequence[Slider] = ()
    drag_handlers: Mapping[str, DragHandler] = field(default_factory=dict)
    points: EditablePoints | None = None
    selection: RowSet | None = None
    scenes: SceneState | None = None

    def build_packet(self, session: LiveSession) -> bytes:
        """Return the state packet for `session`, followed by the precomputed frames if its browser lacks them.

        The state includes the current frame only if the precomputed frames cannot supply it.
        """
        primary_slider = self.primary_slider
        cache_key = self._compute_cache_key()
        state = self._describe_state(session) | {"cacheKey": cache_key, "frame": None, "hasPrecomputedFrames": False}
        view_result = None
        frames_packet = b""
        try:
            if session.is_dragging or primary_slider is None or primary_slider.value not in primary_slider.values:
                view_result = self.view()
                state["frame"] = serialize_frame(self._get_current_frame(view_result))
            if primary_slider is not None and not session.is_dragging:
                if session.sent_cache_key != cache_key:
                    frames_packet = self._get_frames_packet(cache_key, primary_slider.values, view_result)
                    session.sent_cache_key = cache_key
                state["hasPrecomputedFrames"] = True
        except DataError as error:
            state["frame"] = state["frame"] or serialize_frame(_build_error_frame(error))
        return encode_packet(state) + frames_packet

    def handle_event(self, event: Event) -> None:
        """Apply `event` to its control. An event for a control that this view lacks is ignored."""
        name = event.get("name", "")
        match event["kind"]:
            case EventKind.SLIDE:
                for _, slider in self._list_sliders():
                    if slider.name == name:
                        slider.set_value(parse_finite(event["value"]))
            case EventKind.DRAG if name in self.drag_handlers:
                self.drag_handlers[name](int(event["row"]), *_parse_position(event))
            case EventKind.DRAG | EventKind.ADD if self.points:
                self.points.move_point(event.get("row"), *_parse_position(event), event.get("gesture"))
            case EventKind.DELETE if self.points:
                self.points.delete_point(int(event["row"]))
            case EventKind.UNDO if self.points:
                self.points.undo_edit()
            case EventKind.SELECT if self.selection:
                self.selection.set_rows([*event["rows"], *self._find_undrawn_rows(event)])
            case EventKind.TOGGLE if self.selection:
                self.selection.set_rows(self.selection.value ^ {event["row"]})
            case EventKind.SCENE if self.scenes:
                self.scenes.advance_scene(event["step"] > 0)

    def _find_undrawn_rows(self, event: Event) -> list[int]:
        """Return the rows inside the lasso of `event`, if its figure draws only a sample of them."""
        if "figure" not in event:
            return []
        build_figure = self._get_current_frame(self.view()).complete_figures.get(event["figure"])
        return find_enclosed_rows(build_figure(), event["x"], event["y"]) if build_figure else []

    def _list_sliders(self) -> list[tuple[SliderRole, Slider]]:
        sliders = [(SliderRole.PRIMARY, self.primary_slider)] if self.primary_slider else []
        sliders += [(SliderRole.SECONDARY, slider) for slider in self.sliders]
        sliders += [(SliderRole.COLLAPSED, slider) for slider in self.collapsed_sliders]
        return sliders

    def _get_current_frame(self, view_result: ViewFrame | FrameFunction) -> ViewFrame:
        if isinstance(view_result, ViewFrame):
            return view_result
        if self.primary_slider is None:
            raise TypeError(f"The view on page {self.page_path!r} returns a function, so it needs a primary_slider.")
        return view_result(self.primary_slider.value)

    def _get_frames_packet(
        self, cache_key: str, values: Sequence[float], view_result: ViewFrame | FrameFunction | None
    ) -> bytes:
        """Return the frames for the primary slider's `values`. `view_result` is reused if the view has already run."""

        def build_frames_packet() -> bytes:
            result = view_result or self.view()
            if isinstance(result, ViewFrame):
                return encode_frames([result] * len(values))
            return encode_frames([_build_frame_or_error(result, value) for value in values])

        if self.upload_key:  # A visitor's own data stay out of the shared cache.
            return build_frames_packet()
        return get_cached_frames(cache_key, build_frames_packet)

    def _compute_cache_key(self) -> str:
        """Return a string that identifies every input of the precomputed frames."""
        primary_name = self.primary_slider.name if self.primary_slider else None
        settings = sorted(
            (name, value)
            for name, value in self.settings.get_declared().items()
            if name != primary_name and name not in _SCENE_SETTING_NAMES
        )
        return repr((self.page_path, self.upload_key, settings))

    def _describe_state(self, session: LiveSession) -> dict[str, Any]:
        scene = self.scenes.current if self.scenes else None
        is_answered = self.scenes is not None and self.scenes.chosen_index is not None
        points_state = None
        if self.points:
            edit_count = len(self.points.edits)
            points_state = {"canUndo": edit_count > 0, "full": edit_count >= MAX_EDIT_COUNT}
        return {
            "token": session.token,
            "acknowledged": session.acknowledged_number,
            "moving": session.is_dragging,
            "sliders": [slider.to_dict(role) for role, slider in self._list_sliders()],
            "points": points_state,
            "selected": sorted(self.selection.value) if self.selection else None,
            "selectionColor": GUESS_STYLE.light,
            "zoomKey": self.zoom_key,
            "isPresenting": self.is_presenting,
            "scale": _PRESENTATION_SCALE if self.is_presenting else 1,
            "sceneKey": f"{scene.id} {is_answered}" if scene else None,
            "autoplay": bool(scene and scene.play and is_answered),
            "template": PLOTLY_TEMPLATE,
            "darkColors": LIGHT_TO_DARK_COLORS,
        }


def _parse_position(event: Event) -> tuple[float, float]:
    return parse_finite(event["x"]), parse_finite(event["y"])


def _build_frame_or_error(frame_function: FrameFunction, value: float) -> ViewFrame:
    try:
        return frame_function(value)
    except DataError as error:
        return _build_error_frame(error)


def _build_error_frame(error: DataError) -> ViewFrame:
    return ViewFrame([], [], str(error))
