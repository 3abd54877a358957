"""Saves and restores what the URL does not hold: each page's settings, and the data that lessons share."""

import contextlib
from collections.abc import Mapping

import msgspec

from regcore.teaching.generator import GeneratorSpec
from regview.lessons.context import SharedData
from regview.state.browser_store import DocumentType
from regview.state.settings import Settings
from regview.state.upload_selection import UploadSelection
from regview.widgets.storage import get_store


class _StoredSettings(msgspec.Struct, frozen=True):
    values: dict[str, str]
    link: dict[str, str]
    data_bound_names: list[str]
    upload_digest: str | None
    row_bound_names: tuple[str, ...] = ()


class _StoredData(msgspec.Struct, frozen=True):
    recipe: str
    upload_selection: UploadSelection


_DATA_DOCUMENT = DocumentType("lesson_data", _StoredData)


def sync_settings(path: str, settings: Settings, link: Mapping[str, str], *, just_arrived: bool) -> bool:
    """Keep the `settings` of the page `path` in the browser, and restore them unless `link` names another view.

    If the visitor has `just_arrived` without a link, they continue where they left the page. Returns whether
    the settings were restored in this call.
    """

    def get_stored_settings() -> _StoredSettings | None:
        if not settings.values:
            return None
        return _StoredSettings(
            settings.values,
            settings.link,
            sorted(settings.data_bound_names),
            settings.upload_digest,
            tuple(sorted(settings.row_bound_names)),
        )

    store = get_store()
    document_type = DocumentType(f"settings.{path}", _StoredSettings)
    stored = store.receive_document(document_type)
    store.track_document(document_type, get_stored_settings)
    if stored is None or not (stored.link == link or (just_arrived and not link)):
        return False
    settings.values = stored.values
    settings.unvalidated_names = set()
    settings.data_bound_names.update(stored.data_bound_names)
    settings.row_bound_names.update(stored.row_bound_names)
    settings.upload_digest = stored.upload_digest
    return True


def sync_shared_data(shared_data: SharedData) -> None:
    """Keep the generator's specification and the selection of the upload, both in `shared_data`, in the browser."""

    def get_stored_data() -> _StoredData | None:
        if shared_data == SharedData():
            return None
        return _StoredData(shared_data.generator_spec.url_value, shared_data.upload_selection)

    store = get_store()
    if stored := store.receive_document(_DATA_DOCUMENT):
        shared_data.upload_selection = stored.upload_selection
        with contextlib.suppress(ValueError):
            shared_data.generator_spec = GeneratorSpec.parse_url_value(stored.recipe)
    store.track_document(_DATA_DOCUMENT, get_stored_data)
