"""Open a lesson at a scene's settings, and read its readouts as numbers."""

from regview.catalog import PAGES
from tests.page_driver import PageDriver


def find_scene(path, scene_id):
    return next(scene for scene in PAGES[path].scenes if scene.id == scene_id)


def open_revealed_scene(path, scene_id):
    scene = find_scene(path, scene_id)
    return PageDriver(path, **{**scene.setup, **scene.reveal})


def open_scene_pair(path, scene_id):
    """Return the page before and after the scene's answer is revealed."""
    return PageDriver(path, **find_scene(path, scene_id).setup), open_revealed_scene(path, scene_id)


def parse_number(text):
    return float(text.replace("−", "-").replace(",", ""))


def read_number(page, label):
    return parse_number(page.readouts[label])
