"""Which scene is open and which option was chosen, as stored in a page's settings."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from regview.activities.schema import Scene
from regview.state.settings import Settings

SKIPPED_INDEX = -1  # The `answer` setting when a presenter reveals the answer without choosing an option.
_STATE_NAMES = frozenset({"scene", "answer"})


@dataclass(frozen=True)
class SceneState:
    """Reads and writes the `scene` and `answer` settings for a lesson's `scenes`."""

    settings: Settings
    scenes: Sequence[Scene]

    @property
    def current(self) -> Scene | None:
        scene_ids = [scene.id for scene in self.scenes]
        return self.settings.read_value("scene", lambda scene_id: self.scenes[scene_ids.index(scene_id)], None)

    @property
    def chosen_index(self) -> int | None:
        """The index of the chosen option, `SKIPPED_INDEX`, or None while the question is unanswered."""
        scene = self.current
        if not scene:
            return None

        def parse_index(text: str) -> int:
            if not SKIPPED_INDEX <= int(text) < len(scene.options):
                raise ValueError(f"answer={text} is not an option index of scene {scene.id!r}")
            return int(text)

        return self.settings.read_value("answer", parse_index, None)

    def open_scene(self, scene: Scene) -> None:
        """Replace all settings with the setup of `scene`."""
        self.settings.values = {**scene.setup, "scene": scene.id}

    def choose_option(self, option_index: int) -> None:
        """Answer the current scene with `option_index`, and apply its `reveal` settings."""
        self.close_if_changed(self.settings.declared_names)
        if scene := self.current:
            self.settings.values |= {**scene.reveal, "answer": str(option_index)}

    def close_scene(self) -> None:
        """Close the scene, keeping its other settings, and let a selected upload replace its example."""
        for name in _STATE_NAMES:
            self.settings.write_value(name, "")
        self.settings.scene_view = None

    def close_if_changed(self, names: Iterable[str]) -> None:
        """Close the scene if any setting in `names` differs from the value that its text describes.

        The view keeps showing the scene's example, because the visitor is working on it.
        """
        scene = self.current
        if not scene:
            return
        settings = self.settings
        expected = {**settings.default_texts, **scene.setup, **({} if self.chosen_index is None else scene.reveal)}
        actual = settings.default_texts | settings.values
        if not all(_is_same_value(actual.get(name, ""), expected.get(name, "")) for name in {*names} - _STATE_NAMES):
            self.close_scene()
            settings.scene_view = expected.get("view")

    def advance_scene(self, forward: bool) -> None:
        """Handle a presenter's clicker. `forward` reveals the answer first, and then opens the next scene."""
        scene = self.current
        if scene and forward and self.chosen_index is None:
            self.choose_option(SKIPPED_INDEX)
        elif scene:
            index = self.scenes.index(scene) + (1 if forward else -1)
            self.open_scene(self.scenes[index % len(self.scenes)])
        elif self.scenes:
            self.open_scene(self.scenes[0 if forward else -1])


def _is_same_value(first_text: str, second_text: str) -> bool:
    """Compare as numbers if both texts are numbers, so that "0.00001" equals "1e-05"."""
    try:
        return float(first_text) == float(second_text)
    except ValueError:
        return first_text == second_text
