"""The interface through which a page file declares a view. It does not import Streamlit.

`regview.widgets.page_layout.PageLayout` extends it to render each declaration. docs/architecture.md has the recipe.
"""

from collections.abc import Callable, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from regcore import datasets
from regcore.teaching.generator import GeneratorSpec
from regview.activities.scene_state import SceneState
from regview.catalog import PAGES
from regview.lessons.data_selector import GENERATOR_KEY, UPLOAD_KEY, DataSelector, ExampleFactory, TargetKind
from regview.lessons.sample import Sample, build_sample
from regview.live.controller import DragHandler, LiveViewController
from regview.live.frame import ViewFunction
from regview.state.control_group import ControlGroup
from regview.state.controls import EditablePoints, RowSet, Slider
from regview.state.settings import Settings
from regview.state.upload import UPLOAD_SESSION_KEY, Upload
from regview.state.upload_selection import UploadSelection


@dataclass
class SharedData:
    """The visitor's choices of data that apply to every lesson."""

    generator_spec: GeneratorSpec = field(default_factory=GeneratorSpec)
    upload_selection: UploadSelection = field(default_factory=UploadSelection)


class LessonContext:
    """Records the controls, live view and explanation that one run of the page `path` declares.

    `session` holds the visitor's state between runs. `toolbar` declares controls in the row above the live view, and
    `options` declares them in the Options popover.
    """

    def __init__(self, path: str, session: MutableMapping[Any, Any]) -> None:
        self.page = PAGES[path]
        self.session = session
        self.settings: Settings = session.setdefault(f"settings.{path}", Settings())
        self.shared_data: SharedData = session.setdefault("shared_data", SharedData())
        self.scenes = SceneState(self.settings, self.page.scenes)
        self.tabs = ControlGroup(self.settings)
        self.toolbar = ControlGroup(self.settings)
        self.options = ControlGroup(self.settings)
        self.upload_key = ""  # Identifies the visitor's own data while the view shows them.
        self.controller: LiveViewController | None = None
        self.render_math: Callable[[], str] | None = None
        self.render_script: Callable[[], str] | None = None
        self.credits: list[str] = []
        self._cache: dict[str, tuple[object, Any]] = session.setdefault(f"cache.{path}", {})
        self._zoom_scope: list[object] = [path]

    @property
    def is_presenting(self) -> bool:
        return bool(self.session.get("presenting"))

    def select_view(self, options: Mapping[str, str]) -> str:
        """Declare tabs for `options`, which maps URL values to labels, and return the selected value."""
        view = self.tabs.add_tabs("view", options)
        self.scenes.close_if_changed(["view"])
        if self.settings.scene_view != view:
            self.settings.scene_view = None
        self._zoom_scope.append(view)
        return view

    def select_data(
        self,
        examples: Mapping[str, ExampleFactory],
        dataset_names: Sequence[str] = (),
        *,
        predictor_count: int | None = 1,
        target_kind: TargetKind = "number",
        name: str = "data",
    ) -> Sample:
        """Declare the data selector over `examples` and the `regcore.datasets` in `dataset_names`; return its rows.

        `predictor_count` is 1, 2, or None for any number, and `target_kind` restricts the target column. A view that
        needs other data than the rest of its lesson passes another `name`, ending in "data".
        """
        upload: Upload | None = self.session.get(UPLOAD_SESSION_KEY)
        generator_spec = self.shared_data.generator_spec
        selection = self.shared_data.upload_selection
        selector = DataSelector(
            self.toolbar, self.options, name, predictor_count, target_kind, upload, generator_spec, selection
        )
        shows_scene_data = bool(self.scenes.current or self.settings.scene_view)
        if not selector.follow_selection(keeps_example=shows_scene_data):
            self.show_credit("Your table lacks the columns that this view needs, so it shows other data.")
        if self.settings.values.get(name) == UPLOAD_KEY:
            self.upload_key = upload.digest if upload else ""
            if self.settings.upload_digest not in (None, self.upload_key):
                self.settings.clear_data_bound()  # The edits refer to a file that was replaced or removed.
            self.settings.upload_digest = self.upload_key
        return self._register_sample(selector.select_sample(examples, dataset_names))

    def load_dataset(self, key: str) -> Sample:
        """Return the real data set `key` with its default target and first predictor, without a selector."""
        dataset = datasets.load(key)
        return self._register_sample(build_sample(key, dataset, dataset.target, dataset.predictors[:1]))

    def publish_generator_spec(self, spec: GeneratorSpec) -> None:
        """Make `spec` the generated data of every lesson, replacing any that a link supplied."""
        if spec == self.shared_data.generator_spec:
            return
        self.shared_data.generator_spec = spec
        for settings in self.session.values():
            if isinstance(settings, Settings) and GENERATOR_KEY in settings.values.values():
                settings.clear_data_bound()

    def show_credit(self, text: str) -> None:
        """Show `text`, which states the source of the data, under the live view."""
        self.credits.append(text)

    def get_cached[Result](self, name: str, sample: Sample, depends_on: object, build: Callable[[], Result]) -> Result:
        """Return this visitor's last result of `build` under `name`, unless `sample` or `depends_on` has changed."""
        cache_key = (self.upload_key, sample.fingerprint, depends_on)
        if name not in self._cache or self._cache[name][0] != cache_key:
            self._cache[name] = cache_key, build()
        return self._cache[name][1]

    def add_slider(
        self,
        name: str,
        label: str,
        values: Sequence[float],
        default: float,
        *,
        unit: str = "",
        discrete: bool = False,
        marks: Mapping[float, str] | None = None,
        play_seconds: float = 6,
        increment: float | None = None,
    ) -> Slider:
        """Declare the slider `name` over sorted `values`. It appears when it is passed to `show_live_view`.

        Values between the positions can be typed unless it is `discrete`. `marks` label positions on the track, and
        playing it takes `play_seconds`. Its step buttons add `increment`, or else move by one position. It resets to
        `default` when the data change.
        """
        positions = [float(value) for value in values]
        default = min(max(float(default), positions[0]), positions[-1])
        return Slider(
            self.settings, name, label, positions, default, unit, discrete, marks or {}, play_seconds, increment
        )

    def add_editable_points(self, sample: Sample) -> EditablePoints[Sample]:
        """Make the points of the one-predictor `sample` editable."""
        return EditablePoints(self.settings, "points", sample)

    def add_row_set(self, name: str) -> RowSet:
        """Declare the set of row ids `name`. As the `selection` of `show_live_view`, it follows clicks and lassos."""
        return RowSet(self.settings, name)

    def show_live_view(
        self,
        view: ViewFunction,
        *,
        primary_slider: Slider | None = None,
        sliders: Sequence[Slider] = (),
        collapsed_sliders: Sequence[Slider] = (),
        drag_handlers: Mapping[str, DragHandler] | None = None,
        points: EditablePoints | None = None,
        selection: RowSet | None = None,
    ) -> None:
        """Show `view`, once a page. It is called again for each drag event, outside any Streamlit run.

        With a `primary_slider`, `view` returns a function from that slider's value to a frame, and must not read the
        slider itself. It may depend only on the page's settings and data, because its frames are cached.
        """
        self.controller = LiveViewController(
            page_path=self.page.path,
            settings=self.settings,
            view=view,
            zoom_key=str(hash(tuple(self._zoom_scope))),
            upload_key=self.upload_key,
            is_presenting=self.is_presenting,
            primary_slider=primary_slider,
            sliders=sliders,
            collapsed_sliders=collapsed_sliders,
            drag_handlers=drag_handlers or {},
            points=points,
            selection=selection,
            scenes=self.scenes,
        )
        self._mount_controller(self.controller)

    def show_explanation[**Arguments](
        self,
        render_math: Callable[Arguments, str],
        render_script: Callable[Arguments, str],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> None:
        """Offer "The math" and "Python". Each function is called with `args` and `kwargs` once its section is open.

        `render_math` returns Markdown. `render_script` returns a script that prints some readouts as "label: value".
        """
        self.render_math = partial(render_math, *args, **kwargs)
        self.render_script = partial(render_script, *args, **kwargs)

    def close_changed_scene(self) -> None:
        """Close the scene if a declared setting has changed, other than the slider that its answer plays."""
        names = set(self.settings.declared_names)
        scene = self.scenes.current
        primary_slider = self.controller.primary_slider if self.controller else None
        if scene and scene.play and primary_slider and self.scenes.chosen_index is not None:
            names.discard(primary_slider.name)
        self.scenes.close_if_changed(names)

    def _mount_controller(self, controller: LiveViewController) -> None:
        """Render `controller`. Without Streamlit there is nothing to do."""

    def _register_sample(self, sample: Sample) -> Sample:
        self._zoom_scope.append(sample.fingerprint)
        dataset = sample.dataset
        sentences = [f"{dataset.title}.", dataset.about, *sample.remarks]
        if dataset.source:
            sentences.append(f"Source: {dataset.source} License: {dataset.license}")
        self.show_credit(" ".join(sentences))
        return sample
