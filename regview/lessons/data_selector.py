"""The data selector: a lesson's examples, the generator's current data, real data sets and the visitor's upload."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

import pandas as pd

from regcore import DataError, datasets
from regcore.design.variables import has_two_values, is_numeric_column
from regcore.examples import Dataset
from regcore.formatting import format_count
from regcore.teaching.generator import GeneratorSpec, generate_dataset
from regview.lessons.sample import Sample, build_sample
from regview.state.control_group import ControlGroup
from regview.state.settings import Settings
from regview.state.upload import Upload
from regview.state.upload_selection import UploadSelection

UPLOAD_KEY = "upload"
GENERATOR_KEY = "generator"
MAX_PREDICTOR_COUNT = 30
_DEFAULT_PREDICTOR_COUNT = 12

type ExampleFactory = Callable[..., Dataset]  # Its `seed` parameter must have a default.
type TargetKind = Literal["number", "amount", "class"]

# By target kind: the requirement as an error message states it, and its test.
_TARGET_REQUIREMENTS: dict[TargetKind, tuple[str, Callable[[pd.Series], bool]]] = {
    "number": ("a numeric column", is_numeric_column),
    "amount": (
        "a numeric column with no negative values",
        lambda column: column.dtype.kind in "iuf" and not (column < 0).any(),
    ),
    "class": ("a column with exactly two values", has_two_values),
}


@dataclass(frozen=True)
class DataSelector:
    """Declares the menu `name` in `toolbar`, and the seed and column menus in `options`.

    `upload`, `generator_spec` and `selection` are the visitor's. `LessonContext.select_data` describes the rest.
    """

    toolbar: ControlGroup
    options: ControlGroup
    name: str
    predictor_count: int | None
    target_kind: TargetKind
    upload: Upload | None
    generator_spec: GeneratorSpec
    selection: UploadSelection

    @property
    def _settings(self) -> Settings:
        return self.toolbar.settings

    def follow_selection(self, *, keeps_example: bool) -> bool:
        """Select the upload if the visitor last chose it in any lesson. Return False if its columns are unsuitable.

        The controls that depend on the data are then reset. With `keeps_example`, as in a scene, the data stay as they are.
        """
        selection = self.selection
        values = self._settings.values
        is_shown = values.get(self.name) == UPLOAD_KEY
        # A link's settings describe particular data, so following one is a choice too.
        if selection.has_menu_changed or self._settings.unvalidated_names - {"scene", "answer"}:
            selection.is_selected = is_shown
            selection.has_menu_changed = False
        if is_shown or keeps_example or not (selection.is_selected and self.upload):
            return True
        if not self._is_suitable(self.upload.frame):
            return False
        if UPLOAD_KEY not in values.values():
            self._settings.clear_data_bound()
        values[self.name] = UPLOAD_KEY
        columns = selection.columns if selection.digest == self.upload.digest else {}
        for role, url_key in self._get_column_keys().items():
            self._settings.write_value(url_key, columns.get(role, ""))
        return True

    def select_sample(self, examples: Mapping[str, ExampleFactory], dataset_names: Sequence[str]) -> Sample:
        """Offer `examples` and the real data sets in `dataset_names`, and return the selected rows."""
        titles = {key: _get_example_title(example) for key, example in examples.items()}
        titles |= {key: datasets.TITLES[key] for key in dataset_names}
        if self.predictor_count == 1 and self.target_kind == "number":
            titles[GENERATOR_KEY] = "From the data generator"
        if self.upload:
            titles[UPLOAD_KEY] = self.upload.name
        self._settings.data_bound_names.update(map(self._get_url_key, ("seed", "x", "x2", "y", "part", "recipe")))
        key = self.toolbar.add_menu(self.name, "Data", titles, on_change=self._handle_menu_change)

        if key in examples:
            return self._generate_example(key, examples[key])
        if key == GENERATOR_KEY:
            return self._generate_from_spec()
        if self.upload and key == UPLOAD_KEY:
            self._record_columns(self.upload)
            seed = self._add_seed_input(0, "Sampling seed")
            about = "Your own table, with its rows numbered as in Analyze."
            return self._select_columns(key, Dataset(self.upload.name, self.upload.frame, "", (), about=about), seed)
        return self._select_columns(key, self._select_subset(datasets.load(key)), 0)

    def _get_url_key(self, suffix: str) -> str:
        return self.name.removesuffix("data") + suffix

    def _add_seed_input(self, default: int, label: str) -> int:
        return self.options.add_seed_input(default, self._get_url_key("seed"), label, self._settings.clear_row_bound)

    def _get_column_keys(self) -> dict[str, str]:
        """Return the URL keys of the column menus, by a role that is the same in all views that can share a column."""
        predictor_role = "predictors" if self.predictor_count is None else "predictor"
        suffixes = {self.target_kind: "y", predictor_role: "x"}
        if self.predictor_count == 2:
            suffixes["second_predictor"] = "x2"
        return {role: self._get_url_key(suffix) for role, suffix in suffixes.items()}

    def _handle_menu_change(self) -> None:
        self._settings.clear_data_bound()
        self.selection.has_menu_changed = True

    def _record_columns(self, upload: Upload) -> None:
        selection = self.selection
        if selection.digest != upload.digest:
            selection.digest = upload.digest
            selection.columns = {}
        for role, url_key in self._get_column_keys().items():
            selection.columns[role] = self._settings.values.get(url_key, "")

    def _is_suitable(self, frame: pd.DataFrame) -> bool:
        _, is_suitable_target = _TARGET_REQUIREMENTS[self.target_kind]
        numeric_names = {name for name in frame if is_numeric_column(frame[name])}
        min_count = self.predictor_count or 1
        return any(len(numeric_names - {name}) >= min_count and is_suitable_target(frame[name]) for name in frame)

    def _generate_example(self, key: str, example: ExampleFactory) -> Sample:
        default_seed = inspect.signature(example).parameters["seed"].default
        seed = self._add_seed_input(default_seed, "Seed")
        dataset = example(seed=seed)
        dataset = replace(dataset, about=f"{dataset.about} Seed {seed}.")
        return build_sample(key, dataset, dataset.target, dataset.predictors[: self.predictor_count], seed)

    def _generate_from_spec(self) -> Sample:
        url_key = self._get_url_key("recipe")
        spec = self._settings.read_value(url_key, GeneratorSpec.parse_url_value, self.generator_spec)
        self._settings.write_value(url_key, spec.url_value)
        dataset = generate_dataset(spec)
        return replace(build_sample(GENERATOR_KEY, dataset, dataset.target, dataset.predictors), generator_spec=spec)

    def _select_subset(self, dataset: Dataset) -> Dataset:
        if not dataset.split_by:
            return dataset
        labels = dataset.frame[dataset.split_by]
        titles = {label: f"Set {label}" for label in labels.unique()}
        selected = self.toolbar.add_choice(
            self._get_url_key("part"), dataset.split_by, titles, on_change=self._settings.clear_row_bound
        )
        return replace(dataset, frame=dataset.frame[labels == selected].reset_index(drop=True))

    def _select_columns(self, key: str, dataset: Dataset, seed: int) -> Sample:
        # Settings hold column numbers, so that no column name enters a URL.
        columns = {str(number): str(name) for number, name in enumerate(dataset.frame.columns, 1)}
        target = self._select_target(dataset, columns)
        return build_sample(key, dataset, target, self._select_predictors(dataset, columns, target), seed)

    def _select_target(self, dataset: Dataset, columns: Mapping[str, str]) -> str:
        requirement, is_suitable = _TARGET_REQUIREMENTS[self.target_kind]
        candidates = {key: name for key, name in columns.items() if is_suitable(dataset.frame[name])}
        if not candidates:
            raise DataError(
                f"This lesson needs {requirement} to predict, and {dataset.title} has none. Choose other data."
            )
        default = next((key for key, name in candidates.items() if name == dataset.target), list(candidates)[-1])
        url_key = self._get_url_key("y")
        return candidates[self.options.add_menu(url_key, "Target", candidates, default, self._reset_dependent_controls)]

    def _select_predictors(self, dataset: Dataset, columns: Mapping[str, str], target: str) -> tuple[str, ...]:
        candidates = {
            key: name for key, name in columns.items() if name != target and is_numeric_column(dataset.frame[name])
        }
        min_count = self.predictor_count or 1
        if len(candidates) < min_count:
            raise DataError(
                f"This view needs {format_count(min_count, 'numeric column')} besides {target}, "
                f"and {dataset.title} has {len(candidates)}. Choose other data."
            )
        preferred = [key for name in dataset.predictors for key in candidates if candidates[key] == name]
        on_change = self._reset_dependent_controls
        if self.predictor_count is None:
            defaults = (preferred or list(candidates))[:_DEFAULT_PREDICTOR_COUNT]
            selected = self.options.add_multiselect(
                self._get_url_key("x"), "Predictors", candidates, defaults, on_change
            )
            if not 0 < len(selected) <= MAX_PREDICTOR_COUNT:
                raise DataError(f"Choose from 1 to {MAX_PREDICTOR_COUNT} predictors under Options.")
        else:
            selected = []
            for suffix, label in [("x", "Predictor"), ("x2", "Second predictor")][: self.predictor_count]:
                remaining = {key: name for key, name in candidates.items() if key not in selected}
                default = next(key for key in [*preferred, *remaining] if key in remaining)
                selected.append(self.options.add_menu(self._get_url_key(suffix), label, remaining, default, on_change))
        return tuple(candidates[key] for key in selected)

    def _reset_dependent_controls(self) -> None:
        """Reset sliders and edits after a column changes, but keep the selected columns and the seed."""
        values = self._settings.values
        retained = {key: values[key] for key in map(self._get_url_key, ("x", "x2", "y", "seed")) if key in values}
        self._settings.clear_data_bound()
        values.update(retained)


@cache
def _get_example_title(example: ExampleFactory) -> str:
    return example().title
