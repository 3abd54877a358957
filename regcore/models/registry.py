"""Discovery of models: `regcore/models/<name>.py` is the model `name` if it defines `DEFINITION`.

A module is imported on first use, so the number of models does not affect the time of `import regcore`.
"""

import importlib
import pkgutil
from functools import cache

import regcore.models
from regcore.errors import DataError
from regcore.formatting import format_list
from regcore.models.base import MenuGroup, ModelDefinition

DEFAULT_MODEL = "ols"


def get_definition(name: str) -> ModelDefinition:
    """Return the definition of the model `name`, or raise `DataError` if there is none."""
    # The membership test comes first, so that user input never reaches the import system.
    definition = _load_definition(name) if name in _list_module_names() else None
    if definition is None:
        names = list_model_names()
        raise DataError(f"There is no model named {name!r}. The models are {format_list(names, len(names))}.")
    return definition


@cache
def list_definitions() -> tuple[ModelDefinition, ...]:
    """Return every model's definition, in menu order."""
    groups = list(MenuGroup)
    definitions = filter(None, map(_load_definition, _list_module_names()))
    return tuple(sorted(definitions, key=lambda item: (groups.index(item.menu_group), item.menu_order, item.name)))


def list_model_names() -> list[str]:
    """Return every model's name, in menu order."""
    return [definition.name for definition in list_definitions()]


@cache
def _list_module_names() -> tuple[str, ...]:
    return tuple(module.name for module in pkgutil.iter_modules(regcore.models.__path__))


@cache
def _load_definition(module_name: str) -> ModelDefinition | None:
    module = importlib.import_module(f"{regcore.models.__name__}.{module_name}")
    definition: ModelDefinition | None = getattr(module, "DEFINITION", None)
    if definition is not None and definition.name != module_name:
        raise ValueError(f"DEFINITION.name is {definition.name!r} in {module.__name__}, but must be {module_name!r}.")
    return definition
