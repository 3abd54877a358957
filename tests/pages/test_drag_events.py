"""Every drag event is handled without Streamlit, and gives the same frame as a page run."""

import random

import pytest
from streamlit.runtime.state import session_state_proxy

from regview.live import session
from tests.page_driver import PageDriver
from tests.pages.test_lesson_contract import SAMPLED_VIEWS, assert_valid_page


def generate_events(page, rng):
    """Yield one event for each draggable element of `page`, to a limit of its range or a random value within it."""

    def draw_coordinates(layout):
        coordinates = {}
        for name in "xy":
            axis = layout[f"{name}axis"]
            value = rng.choice([*axis["range"], rng.uniform(*axis["range"])])
            coordinates[name] = 10**value if axis.get("type") == "log" else value
        return coordinates

    for name, slider in page.sliders.items():
        yield {"kind": "slide", "name": name, "value": rng.uniform(slider["values"][0], slider["values"][-1])}
    for figure in page.frame["figures"]:
        for trace in figure["data"]:
            drag_id = trace["meta"].get("drag")
            if drag_id and len(trace["x"]):
                yield {
                    "kind": "drag",
                    "name": drag_id,
                    "row": rng.randrange(len(trace["x"])),
                    **draw_coordinates(figure["layout"]),
                }
            elif trace["meta"].get("edit") and page.content["points"] and len(trace["x"]):
                rows = [int(row) for row in trace["customdata"]]
                yield {"kind": "drag", "name": "points", "row": rng.choice(rows), **draw_coordinates(figure["layout"])}
                yield {"kind": "add", **draw_coordinates(figure["layout"])}
                yield {"kind": "delete", "row": rng.choice(rows)}


@pytest.mark.parametrize(("path", "view"), SAMPLED_VIEWS)
def test_drag_events_match_page_run(path, view, monkeypatch):
    rng = random.Random(1)
    page = PageDriver(path, view=view)
    for _ in range(3):
        controller = page.app.session_state["live_session"].controller
        with monkeypatch.context() as patch:
            patch.setattr(session_state_proxy, "get_session_state", lambda: pytest.fail("a view used Streamlit"))
            for event in list(generate_events(page, rng)):
                assert event["kind"] != "drag" or event["name"] in {"points", *controller.drag_handlers}, (
                    "a drag handle has no handler"
                )
                assert_valid_page(page.send_drag_event(event))
        dragged_readouts = page.readouts
        positions = [slider["value"] for slider in page.sliders.values()]
        assert_valid_page(page.release_drag())
        # A release may narrow another slider's range, and an edit may reveal more readouts.
        if positions == [slider["value"] for slider in page.sliders.values()]:
            assert page.readouts | dragged_readouts == dragged_readouts | page.readouts


@pytest.mark.parametrize(("path", "view"), SAMPLED_VIEWS)
def test_points_can_be_deleted_until_one_remains(path, view):
    page = PageDriver(path, view=view)
    assert_valid_page(page)
    traces = [trace for figure in page.frame["figures"] for trace in figure["data"] if trace["meta"].get("edit")]
    rows = sorted({int(row) for trace in traces for row in trace["customdata"]}) if page.content["points"] else []
    for row in rows[:-6]:
        page.app.session_state["live_session"].controller.handle_event({"kind": "delete", "row": row})
    for row in rows[-6:]:
        assert_valid_page(page.send_drag_event({"kind": "delete", "row": row}))
        assert_valid_page(page.release_drag())


def test_token_is_valid_only_for_current_page():
    page = PageDriver("linear")
    slide = {"kind": "slide", "name": "height", "value": 50, "moving": True, "number": 1}
    with pytest.raises(session.UnknownSessionError):
        session.process_message({"token": "guess", "events": [slide]})
    previous_token = page.content["token"]
    page.app.session_state["page"] = "data"
    page.run()
    with pytest.raises(session.UnknownSessionError):
        session.process_message({"token": previous_token, "events": [slide]})
    assert page.link == {}


def test_drag_event_after_release_is_ignored():
    page = PageDriver("linear")
    release = {"kind": "slide", "name": "height", "value": 50, "number": 2}
    for event in [release, release | {"value": 60, "number": 1, "moving": True}]:
        assert session.process_message({"token": page.content["token"], "events": [event]}) == b""
    assert page.run().link == {"height": "50"}
