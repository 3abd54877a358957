"""The live component's websocket. It answers drag events without a Streamlit rerun, which re-renders the page."""

import asyncio
import threading

from starlette.concurrency import run_in_threadpool
from starlette.websockets import WebSocket, WebSocketDisconnect

from regview.live.session import Message, UnknownSessionError, process_message

WEBSOCKET_PATH = "stage/line"  # Deployed proxy configurations name this path.
ROUTE_AVAILABLE = threading.Event()  # Set while the server routes WEBSOCKET_PATH. Otherwise browsers do not connect.


async def handle_websocket(connection: WebSocket) -> None:
    """Accept `connection`, whose origin the caller has checked, and answer its messages until it closes."""
    await connection.accept()
    # Only the latest message is kept, because it repeats the unacknowledged events of earlier ones.
    queue: asyncio.Queue[Message] = asyncio.Queue(maxsize=1)

    async def send_responses() -> None:
        while True:
            packet = await run_in_threadpool(process_message, await queue.get())
            if packet:
                await connection.send_bytes(packet)

    try:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(send_responses())
            while True:
                message = await connection.receive_json()
                if queue.full():
                    queue.get_nowait()
                queue.put_nowait(message)
    except* WebSocketDisconnect:
        pass
    except* UnknownSessionError:
        await connection.close()
