"""Imports the modules in pages/: each on demand, and the rest in the background."""

import gc
import importlib
import threading
import time
from functools import cache
from types import ModuleType

from regview.catalog import IMPORT_LOCK, PAGES, load_page_module

_WARM_UP_DELAY_SECONDS = 4  # Leaves the CPU to the first page until it has appeared.
_WARM_UP_LIBRARIES = ("scipy.interpolate",)  # Imported lazily, and slow enough to stall a click.
_FIRST_PAGE_REQUESTED = threading.Event()


@cache
def import_page(path: str) -> ModuleType:
    """Return the module of the page at the URL `path`."""
    _FIRST_PAGE_REQUESTED.set()
    module = load_page_module(path)
    gc.freeze()  # Otherwise each full collection traverses the libraries' objects and stalls every session.
    return module


def warm_up_pages() -> None:
    """Block until shortly after the first page is requested, then import every page and call its optional `warm_up`."""
    _FIRST_PAGE_REQUESTED.wait()
    time.sleep(_WARM_UP_DELAY_SECONDS)
    modules = [import_page(path) for path in PAGES]
    for name in _WARM_UP_LIBRARIES:
        with IMPORT_LOCK:
            importlib.import_module(name)
    gc.freeze()
    for module in modules:
        if hasattr(module, "warm_up"):
            module.warm_up()
