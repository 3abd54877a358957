"""Opens a page without a browser, and decodes the packets that its live view was sent."""

import contextlib
import io
import json
import re
import struct
from pathlib import Path

import numpy as np
import streamlit as st
from streamlit.testing.v1 import AppTest
from streamlit.util import calc_hash

from regview.live import session
from regview.live.frame_cache import clear_frame_cache

PROJECT_ROOT = Path(__file__).parent.parent
INVALID_NUMBER_PATTERN = re.compile(
    r"\b(nan|inf|infinity|(?-i:None))\b|[-−]0(\.0+)?(?![\d.,]*[1-9])\b(?!\.\d)", re.IGNORECASE
)

WIDGET_OPTIONS = {}  # By widget key, the option values last offered. AppTest exposes only their labels.


def wrap_widget(create_widget):
    def record_options(label, options, *args, **kwargs):
        WIDGET_OPTIONS[kwargs.get("key")] = list(options)
        return create_widget(label, options, *args, **kwargs)

    return record_options


st.selectbox = wrap_widget(st.selectbox)
st.segmented_control = wrap_widget(st.segmented_control)


class PageDriver:
    """The page `path` opened at `link`, with its expanders and popovers open. `session` presets the session state."""

    def __init__(self, path, session=None, **link):
        st.cache_resource.clear()  # Each AppTest has its own component registry.
        clear_frame_cache()
        self.app = AppTest.from_file(str(PROJECT_ROOT / "streamlit_app.py"), default_timeout=60)
        self.app._page_hash = calc_hash(path)  # switch_page cannot reach pages that are functions.
        self.app.query_params.update({name: str(value) for name, value in link.items()})
        for key, value in (session or {}).items():
            self.app.session_state[key] = value
        self.content = None
        self.frames = []
        self.run()

    def run(self):
        """Rerun the page, after a change to a widget of `self.app`."""
        for label in ["The math", "Python", "Options", "Reading", "Plots"]:
            self.app.session_state[f"open.{label}"] = True
        self.app.run()
        assert not self.app.exception, "\n".join([self.app.exception[0].value, *self.app.exception[0].stack_trace])
        for element in self.app.get("bidi_component"):
            if element.proto.component_name != "live_view" or not element.proto.bytes:
                continue
            self.content, remainder = decode_packet(element.proto.bytes)
            if remainder:
                precomputed, _ = decode_packet(remainder)
                self.frames = [apply_patch(precomputed["base"], patch) for patch in precomputed["changes"]]
        return self

    def send_drag_event(self, event):
        """Send `event` as the live view's websocket does, without a page run."""
        numbered_event = {**event, "moving": True, "number": self.content["acknowledged"] + 1}
        packet = session.process_message({"token": self.content["token"], "events": [numbered_event]})
        self.content, _ = decode_packet(packet)
        return self

    def release_drag(self):
        self.app.session_state["live_session"].is_dragging = False
        return self.run()

    @property
    def link(self):
        return {name: value if isinstance(value, str) else value[-1] for name, value in self.app.query_params.items()}

    @property
    def sliders(self):
        return {slider["name"]: slider for slider in self.content["sliders"]} if self.content else {}

    @property
    def frame(self):
        if self.content["frame"]:
            return self.content["frame"]
        primary_slider = self.content["sliders"][0]
        return self.frames[primary_slider["values"].index(primary_slider["value"])]

    @property
    def readouts(self):
        return {readout["label"]: readout["text"] for readout in self.frame["readouts"]}

    @property
    def messages(self):
        return [element.proto.body for element in self.app.get("html") if 'class="message' in element.proto.body]

    @property
    def visible_texts(self):
        """Every text that the page can show, at any position of its primary slider."""
        texts = [element.value for element in self.app.markdown] + self.messages
        for frame in [*self.frames, self.frame] if self.content else []:
            texts += [frame["sentence"], *frame["notes"], *(readout["text"] for readout in frame["readouts"])]
            for figure in frame["figures"]:
                texts += figure["layout"]["meta"].values()
                texts += [text for trace in figure["data"] for text in [trace["name"], *trace.get("text", [])]]
        return {text.replace("\\.", ".") for text in texts}  # Markdown may escape a decimal point.

    def get_trace(self, name, figure_index=0):
        return next(trace for trace in self.frame["figures"][figure_index]["data"] if trace["meta"]["label"] == name)

    @property
    def script(self):
        return self.app.code[-1].value

    def run_script(self):
        return run_python(self.script)


def run_python(source):
    """Execute `source`, and return the "label: value" lines that it prints as a dictionary."""
    with contextlib.redirect_stdout(io.StringIO()) as output:
        exec(source, {})
    return dict(line.rsplit(": ", 1) for line in output.getvalue().splitlines() if ": " in line)


def decode_packet(packet):
    """Return the first message in `packet`, and the remaining bytes."""
    json_size, buffer_size = struct.unpack_from("<II", packet)
    buffer_start = 8 + json_size
    buffer = packet[buffer_start : buffer_start + buffer_size]

    def decode_array(value):
        if "$" not in value:
            return value
        offset, count, item_size, column_count = value["$"]
        array = np.frombuffer(buffer, f"<f{item_size}", count, offset)
        return array.reshape(-1, column_count) if column_count else array

    return json.loads(packet[8:buffer_start], object_hook=decode_array), packet[buffer_start + buffer_size :]


def apply_patch(base, patch):
    if not isinstance(patch, dict) or "~" not in patch:
        return patch
    result = base.copy()
    for key, child_patch in patch["~"].items():
        index = int(key) if isinstance(base, list) else key
        result[index] = apply_patch(base[index], child_patch)
    return result
