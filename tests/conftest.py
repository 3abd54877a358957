import os
import sys
from pathlib import Path

import pytest

import regcore.models
from regcore.models import registry

EXAMPLE_MODELS_DIRECTORY = Path(__file__).parent / "regcore" / "models" / "example_models"

# Page tests run the app inside pytest's process, whose own size would exceed the hosted memory budget.
os.environ.setdefault("REGRESSION_LAB_MEMORY_MB", "100000")


def clear_registry_caches():
    for function in (registry.list_definitions, registry._list_module_names, registry._load_definition):
        function.cache_clear()


@pytest.fixture
def register_test_models(monkeypatch):
    """Return a function that makes the modules in a directory part of `regcore.models` for one test."""
    directories = []

    def register_directory(directory=EXAMPLE_MODELS_DIRECTORY):
        directories.append(directory)
        monkeypatch.setattr(regcore.models, "__path__", [*regcore.models.__path__, str(directory)])
        clear_registry_caches()

    yield register_directory
    for directory in directories:
        for path in directory.glob("*.py"):
            sys.modules.pop(f"regcore.models.{path.stem}", None)
    clear_registry_caches()
