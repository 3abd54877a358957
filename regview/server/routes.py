"""The routes, middleware and lifespan that app.py passes to `st.App`. They add speed; every page works without them."""

import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache

import streamlit as st
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.websockets import WebSocket

from regview.catalog import LESSON_PATHS
from regview.live import assets, websocket
from regview.server import streamlit_internals
from regview.server.config import configure_process
from regview.server.page_modules import warm_up_pages
from regview.server.static_files import StaticFileMiddleware


def build_routes() -> list[BaseRoute]:
    """Return the live component's websocket route, and a route for each lesson's HTML."""
    prefix = _get_url_prefix()
    return [
        WebSocketRoute(prefix + websocket.WEBSOCKET_PATH, _serve_websocket),
        *(Route(prefix + path, _serve_lesson_html) for path in LESSON_PATHS),
    ]


def build_middleware() -> list[Middleware]:
    """Return the middleware that serves scripts compressed. `st.App` allows no route under their URL prefixes."""
    return [Middleware(StaticFileMiddleware, url_prefix=_get_url_prefix())]


@asynccontextmanager
async def manage_lifespan(app: st.App) -> AsyncIterator[None]:
    """Configure the process, advertise the websocket to pages, and warm them up while `app` runs."""
    configure_process()
    websocket.ROUTE_AVAILABLE.set()
    threading.Thread(target=warm_up_pages, daemon=True).start()
    try:
        yield
    finally:
        websocket.ROUTE_AVAILABLE.clear()


def _get_url_prefix() -> str:
    """Return `server.baseUrlPath` between slashes. `st.App` does not apply it to our routes."""
    base_path = st.get_option("server.baseUrlPath").strip("/")
    return f"/{base_path}/" if base_path else "/"


async def _serve_websocket(connection: WebSocket) -> None:
    if streamlit_internals.is_origin_allowed(connection.headers.get("origin"), connection.headers.get("host")):
        await websocket.handle_websocket(connection)
    else:
        await connection.close()


async def _serve_lesson_html(request: Request) -> HTMLResponse:
    return HTMLResponse(_build_lesson_html(), headers={"Cache-Control": "no-cache"})


@cache
def _build_lesson_html() -> str:
    """Return Streamlit's index.html with tags that fetch the live component's scripts in parallel with its own."""
    loader_import = f'import {{loadPlotly}} from "./{assets.STATIC_URL}/plotly_loader.js"'
    tags = [
        f"<script>{streamlit_internals.BACKEND_URL_SCRIPT}</script>",
        f'<script type="module">{loader_import}; loadPlotly("{assets.PLOTLY_URL}")</script>',
        f'<script type="module" src="{assets.ENTRY_POINT_URL}"></script>',
    ]
    html = (streamlit_internals.get_frontend_directory() / "index.html").read_text(encoding="utf-8")
    return html.replace("</head>", "\n".join([*tags, "</head>"]))
