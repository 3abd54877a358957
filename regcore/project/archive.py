"""The project file: a ZIP of `project.json` and of each data file's original bytes, as `data/<digest>`."""

import io
import os
import tempfile
import zipfile
import zlib
from pathlib import Path
from typing import BinaryIO

import msgspec

from regcore.errors import DataError
from regcore.limits import LOCAL, Limits
from regcore.project.edits import pin_model
from regcore.project.project import Project
from regcore.project.snapshot import ProjectSnapshot, create_snapshot, decode_manifest, list_digests, restore_project

PROJECT_SUFFIX = ".reglab"

_MANIFEST_NAME = "project.json"
_MEGABYTE = 2**20
_MAX_MANIFEST_MEGABYTES = 8
_MAX_ENTRY_COUNT = 1000
_DIRECTORY_ENTRY_SIGNATURE = b"PK\x01\x02"
# zipfile bounds the output of a read only for these methods.
_COMPRESSION_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, OSError, OverflowError, RuntimeError, ValueError)


def get_max_project_megabytes(limits: Limits) -> int:
    """Return the size limit of a project file under `limits`: a table, rows to predict, and the manifest."""
    return 2 * limits.megabytes + _MAX_MANIFEST_MEGABYTES


def encode_project(project: Project) -> bytes:
    """Return the content of a project file for `project`. Raises `DataError` if its table cannot be analyzed."""
    snapshot = create_snapshot(project, project.analysis.model)
    buffer = io.BytesIO()
    # Level 1 is several times faster than the default on CSV, for a slightly larger file.
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_MANIFEST_NAME, msgspec.json.format(snapshot.manifest))
        for digest, content in snapshot.contents.items():
            archive.writestr(f"data/{digest}", content)
    return buffer.getvalue()


def save_project(project: Project, path: str | os.PathLike[str]) -> None:
    """Write `project` to the file `path`. An existing file is replaced only after the new one is complete."""
    content = encode_project(project)
    destination = Path(path).resolve()
    with tempfile.TemporaryDirectory(dir=destination.parent) as directory:
        temporary_path = Path(directory, destination.name)
        temporary_path.write_bytes(content)
        temporary_path.replace(destination)


def load_project(source: str | os.PathLike[str] | bytes, limits: Limits = LOCAL) -> Project:
    """Return the project in `source`, a path or the bytes of a project file, with its table parsed under `limits`.

    Raises `DataError` if the file is damaged, too large or from a newer release. Nothing in it is executed.
    """
    if isinstance(source, bytes):
        content = source
    else:
        try:
            with Path(source).open("rb") as file:
                content = _read_bounded(file, get_max_project_megabytes(limits), "The project file")
        except OSError as error:
            raise DataError(f"{source} cannot be read: {error.strerror}.") from None
    snapshot = _read_snapshot(content, limits)
    project = restore_project(snapshot, limits)
    analysis = project.analysis
    saved_model = decode_manifest(snapshot.manifest)[0].resolved_model
    if saved_model and saved_model != analysis.model:
        project.update_spec(pin_model, saved_model)
        project.clear_history()
    return project


def _read_snapshot(content: bytes, limits: Limits) -> ProjectSnapshot:
    _check_size(len(content), get_max_project_megabytes(limits), "The project file")
    try:
        # ZipFile builds an object for each entry before any limit can be applied.
        if content.count(_DIRECTORY_ENTRY_SIGNATURE) > _MAX_ENTRY_COUNT:
            raise DataError(f"The file has over {_MAX_ENTRY_COUNT:,} entries, so it is not a project file.")
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            manifest = _read_entry(archive, _MANIFEST_NAME, _MAX_MANIFEST_MEGABYTES, "The project's analysis")
            contents = {
                digest: _read_entry(archive, f"data/{digest}", limits.megabytes, "The project's data file")
                for digest in list_digests(manifest)
            }
    except DataError:
        raise
    except _ZIP_ERRORS:
        raise DataError(
            f"The file is damaged, or is not a project. Choose a {PROJECT_SUFFIX} file that Save project wrote."
        ) from None
    return ProjectSnapshot(manifest, contents)


def _read_entry(archive: zipfile.ZipFile, name: str, max_megabytes: int, subject: str) -> bytes:
    entry = archive.getinfo(name)
    if entry.compress_type not in _COMPRESSION_METHODS:
        raise zipfile.BadZipFile(f"{name} has the compression method {entry.compress_type}.")
    _check_size(entry.file_size, max_megabytes, subject)
    with archive.open(entry) as file:
        return file.read(entry.file_size + 1)  # Without a size, an entry that understates its own is inflated whole.


def _read_bounded(file: BinaryIO, max_megabytes: int, subject: str) -> bytes:
    _check_size(os.fstat(file.fileno()).st_size, max_megabytes, subject)
    return file.read(max_megabytes * _MEGABYTE)


def _check_size(byte_count: int, max_megabytes: int, subject: str) -> None:
    if byte_count > max_megabytes * _MEGABYTE:
        raise DataError(
            f"{subject} is larger than {max_megabytes:,} MB, which is the limit. "
            "Open it where the limits are higher, such as on your own computer."
        )
