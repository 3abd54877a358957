"""A client without a browser, which speaks the protocols of Streamlit's frontend and of the live component."""

import asyncio
import json
import random
import struct
import urllib.request
from functools import partial
from http.cookies import SimpleCookie
from typing import Any

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.asyncio.client import ClientConnection, connect
from websockets.typing import Subprotocol

SLIDER_PROBABILITY = 0.7  # The other changes go to Streamlit's tabs and widgets.
_PACKET_HEADER_BYTES = 8
_WIDGET_TYPES = ("slider", "selectbox", "checkbox", "button_group")
_TABS = "tabs"


class SimulatedClient:
    """A visitor to the page `path`, whose random choices follow `seed`."""

    streamlit_socket: ClientConnection
    live_socket: ClientConnection

    def __init__(self, path: str, seed: int) -> None:
        self.path = path
        self.rng = random.Random(seed)
        self.query_string = ""
        self.page_hash = ""
        self.component_id = ""
        self.widgets: dict[str, tuple[str, Any]] = {}  # By id: the type, and its proto or the tabs' [id, *labels].
        self.live_state: dict[str, Any] = {}
        self.last_event_number = 0
        self.error_count = 0
        self.uploader_ids: list[str] = []
        self.session_id = ""
        self.html_texts: list[str] = []

    @property
    def unacknowledged_count(self) -> int:
        return self.last_event_number - self.live_state["acknowledged"]

    async def open_page(self, base_url: str) -> None:
        """Connect to the server at `base_url` and wait for the page's first run."""
        websocket_url = base_url.replace("http", "ws", 1)
        open_socket = partial(connect, max_size=None, proxy=None, open_timeout=60)
        self.streamlit_socket = await open_socket(
            f"{websocket_url}/_stcore/stream", subprotocols=[Subprotocol("streamlit")]
        )
        await self._rerun_page()
        self.live_socket = (
            await open_socket(f"{websocket_url}/stage/line") if self.live_state else self.streamlit_socket
        )

    async def close_page(self) -> None:
        await self.live_socket.close()
        await self.streamlit_socket.close()

    async def upload_file(self, base_url: str, name: str, content: bytes) -> None:
        """Send `content` as the file `name` to the page's table uploader at `base_url`, and wait for the rerun."""
        request = BackMsg()
        request.file_urls_request.session_id = self.session_id
        request.file_urls_request.file_names.append(name)
        await self.streamlit_socket.send(request.SerializeToString())
        message = ForwardMsg()
        while not message.HasField("file_urls_response"):
            message = ForwardMsg.FromString(await self.streamlit_socket.recv(decode=False))
        (urls,) = message.file_urls_response.file_urls
        await asyncio.to_thread(_put_file, base_url, urls.upload_url, name, content)
        state = WidgetState(id=next(widget_id for widget_id in self.uploader_ids if "analyze.file." in widget_id))
        files = state.file_uploader_state_value.uploaded_file_info
        files.add(name=name, size=len(content), file_id=urls.file_id, file_urls=urls)
        await self._rerun_page(state)

    async def open_tab(self, label: str) -> None:
        """Select the tab `label` and wait for the rerun."""
        _, (widget_id, *_) = self.widgets[_TABS]
        self.live_state = {}
        await self._rerun_page(WidgetState(id=widget_id, string_value=label))

    async def change_random_control(self) -> None:
        """Change one control and wait for the rerun."""
        if self.live_state.get("sliders") and self.rng.random() < SLIDER_PROBABILITY:
            message = self.build_slider_message(self.rng.choice(self.live_state["sliders"]), is_moving=False)
            widget_state = WidgetState(id=self.component_id, json_value=json.dumps({"message": message}))
        else:
            widget_state = self._build_random_state(*self.rng.choice(list(self.widgets.values())))
        await self._rerun_page(widget_state)

    def build_slider_message(self, slider: dict[str, Any], *, is_moving: bool) -> dict[str, Any]:
        """Return the message that sets `slider` to a random value: during a drag if `is_moving`, else on release."""
        self.last_event_number += 1
        event = {
            "kind": "slide",
            "name": slider["name"],
            "value": self.rng.choice(slider["values"]),
            "moving": is_moving,
            "number": self.last_event_number,
        }
        return {"token": self.live_state["token"], "events": [event]}

    def read_packet(self, packet: bytes) -> None:
        """Set `live_state` from the JSON part of `packet`."""
        (json_length,) = struct.unpack_from("<I", packet)
        self.live_state = json.loads(packet[_PACKET_HEADER_BYTES : _PACKET_HEADER_BYTES + json_length])

    async def _rerun_page(self, widget_state: WidgetState | None = None) -> None:
        request = BackMsg()
        request.rerun_script.query_string = self.query_string
        request.rerun_script.page_name = self.path
        request.rerun_script.page_script_hash = self.page_hash
        request.rerun_script.widget_states.widgets.extend([widget_state] if widget_state else [])
        self.widgets = {}
        self.uploader_ids = []
        self.html_texts = []
        await self.streamlit_socket.send(request.SerializeToString())
        while True:
            message = ForwardMsg.FromString(await self.streamlit_socket.recv(decode=False))
            match message.WhichOneof("type"):
                case "script_finished" if message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
                    return
                case "new_session":
                    self.session_id = message.new_session.initialize.session_id
                case "navigation":
                    self.page_hash = message.navigation.page_script_hash
                case "page_info_changed":
                    self.query_string = message.page_info_changed.query_string
                case "delta":
                    self._record_block(message.delta.add_block)
                    self._record_element(message.delta.new_element)

    def _record_block(self, block: Any) -> None:
        block_type = block.WhichOneof("type")
        if block_type == "tab_container":
            self.widgets[_TABS] = (_TABS, [block.tab_container.id or block.id])
        elif block_type == "tab" and _TABS in self.widgets:
            self.widgets[_TABS][1].append(block.tab.label)

    def _record_element(self, element: Any) -> None:
        element_type = element.WhichOneof("type")
        if element_type in _WIDGET_TYPES:
            widget = getattr(element, element_type)
            self.widgets[widget.id] = (element_type, widget)
        elif (
            element_type == "bidi_component"
            and element.bidi_component.component_name == "live_view"
            and element.bidi_component.bytes
        ):
            self.component_id = element.bidi_component.id
            self.read_packet(element.bidi_component.bytes)
        elif element_type == "file_uploader":
            self.uploader_ids.append(element.file_uploader.id)
        elif element_type == "html":
            self.html_texts.append(element.html.body)
        elif element_type == "exception":
            self.error_count += 1

    def _build_random_state(self, widget_type: str, widget: Any) -> WidgetState:
        if widget_type == _TABS:
            widget_id, *labels = widget
            return WidgetState(id=widget_id, string_value=self.rng.choice(labels))
        state = WidgetState(id=widget.id)
        if widget_type == "slider":
            state.double_array_value.data.append(self.rng.randint(int(widget.min), int(widget.max)))
        elif widget_type == "checkbox":
            state.bool_value = self.rng.random() < 0.5
        elif widget_type == "selectbox":
            state.string_value = self.rng.choice(widget.options)
        else:
            state.string_array_value.data.append(self.rng.choice(widget.options).content)
        return state


def _put_file(base_url: str, path: str, name: str, content: bytes) -> None:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"{base_url}/_stcore/health") as response:
        token = SimpleCookie(response.headers["Set-Cookie"])["_streamlit_xsrf"].value
    boundary = "simulated-client-boundary"
    header = f'--{boundary}\r\nContent-Disposition: form-data; name="file"; filename="{name}"\r\n\r\n'
    body = b"".join([header.encode(), content, f"\r\n--{boundary}--\r\n".encode()])
    headers = {
        "Content-Type": f"multipart/form-data; boundary={boundary}",
        "Cookie": f"_streamlit_xsrf={token}",
        "X-Xsrftoken": token,
    }
    opener.open(urllib.request.Request(base_url + path, body, headers, method="PUT")).close()
