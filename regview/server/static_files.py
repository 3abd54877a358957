"""Serves scripts at the URLs where Streamlit would, but compressed once and with immutable caching."""

import gzip
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from regview.figures.plotly_bundle import read_plotly_bundle
from regview.live import assets
from regview.server.streamlit_internals import FRONTEND_SCRIPTS_PATH, get_frontend_directory

_GZIP_LEVEL = 5
_MEDIA_TYPES = frozendict({".js": "text/javascript", ".css": "text/css"})
# Every URL contains a hash of its content.
_CACHE_HEADERS = frozendict({"Cache-Control": "public, max-age=31536000, immutable", "Vary": "Accept-Encoding"})


@dataclass(frozen=True)
class _StaticFile:
    read_content: Callable[[], bytes]
    media_type: str

    @cached_property
    def compressed_content(self) -> bytes:
        return gzip.compress(self.read_content(), _GZIP_LEVEL)

    def build_response(self, accepts_gzip: bool) -> Response:
        if accepts_gzip:
            headers = _CACHE_HEADERS | {"Content-Encoding": "gzip"}
            return Response(self.compressed_content, headers=headers, media_type=self.media_type)
        return Response(self.read_content(), headers=_CACHE_HEADERS, media_type=self.media_type)


class StaticFileMiddleware:
    """Answers GET requests for the scripts under `url_prefix`, and passes all other requests to `app`.

    A request's path is only looked up in an index built at startup, so it never reaches the file system.
    """

    def __init__(self, app: ASGIApp, url_prefix: str) -> None:
        self._app = app
        self._files_by_path = {url_prefix + url: file for url, file in _index_static_files().items()}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "GET" or scope["path"] not in self._files_by_path:
            await self._app(scope, receive, send)
            return
        accepts_gzip = "gzip" in Headers(scope=scope).get("accept-encoding", "")
        response = await run_in_threadpool(self._files_by_path[scope["path"]].build_response, accepts_gzip)
        await response(scope, receive, send)


def _index_static_files() -> dict[str, _StaticFile]:
    """Return Streamlit's scripts, the live component's files and plotly.js, by relative URL."""
    directories_by_url = {
        FRONTEND_SCRIPTS_PATH: get_frontend_directory() / FRONTEND_SCRIPTS_PATH,
        assets.STATIC_URL: assets.STATIC_DIRECTORY,
    }
    files = {
        f"{url}/{path.name}": _StaticFile(path.read_bytes, _MEDIA_TYPES[path.suffix])
        for url, directory in directories_by_url.items()
        for path in directory.iterdir()
        if path.suffix in _MEDIA_TYPES
    }
    files[assets.PLOTLY_URL] = _StaticFile(lambda: read_plotly_bundle().encode(), _MEDIA_TYPES[".js"])
    return files
