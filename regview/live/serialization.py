"""Encodes frames as binary packets, which static/packets.js decodes.

A packet is two little-endian 32-bit lengths, then JSON and array data of those lengths. In the JSON,
{"$": [offset, count, item size, column count]} refers to an array, and {"~": {key: patch}} patches a container.
"""

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
import orjson

from regcore import Note
from regview.formatting import format_number
from regview.glossary import get_definition
from regview.live.frame import Readout, ViewFrame

_ARRAY_KEY = "$"
_PATCH_KEY = "~"
_ALIGNMENT_BYTES = 8  # A Float64Array must start at a multiple of its item size.
_MAX_EXACT_ARRAY_SIZE = 16  # Smaller arrays stay float64, because the saving would be negligible.
_UNCHANGED = object()
_SCALAR_TYPES = frozenset([str, int, float, bool])
_CONTAINER_TYPES = frozenset([dict, list, tuple])
_NESTED_TYPES = _CONTAINER_TYPES | {np.ndarray}


def serialize_frame(frame: ViewFrame) -> dict[str, Any]:
    """Return `frame` as the containers that `encode_packet` accepts, with its readouts formatted."""
    return {
        "figures": list(frame.figures),
        "readouts": [_serialize_readout(readout) for readout in frame.readouts],
        "sentence": frame.sentence,
        "notes": [note.message if isinstance(note, Note) else note for note in frame.notes],
        "equalWidths": frame.equal_widths,
    }


def encode_frames(frames: Sequence[ViewFrame]) -> bytes:
    """Encode the first of `frames` in full, and every frame as a patch against it."""
    base = serialize_frame(frames[0])
    patches = (_compute_patch(serialize_frame(frame), base) for frame in frames)
    changes: list[Any] = [{_PATCH_KEY: {}} if patch is _UNCHANGED else patch for patch in patches]
    return encode_packet({"base": base, "changes": changes})


def encode_packet(content: Any) -> bytes:
    """Encode `content`, which is JSON data that may contain NumPy arrays. Equal arrays are stored once."""
    offsets_by_block: dict[bytes, int] = {}
    array_byte_count = 0

    def encode_value(value: Any) -> Any:
        nonlocal array_byte_count
        if isinstance(value, frozendict):
            return dict(value)
        array = np.asarray(value)
        if array.dtype == object and array.ndim == 0:
            raise TypeError(f"Cannot encode a value of type {type(value).__name__}.")
        if array.dtype.kind not in "fiub" or array.ndim == 0:
            return array.tolist()
        floats = array.astype("<f4" if _is_float32_sufficient(array) else "<f8", copy=False)
        block = floats.tobytes() + bytes(-floats.nbytes % _ALIGNMENT_BYTES)
        if block not in offsets_by_block:
            offsets_by_block[block] = array_byte_count
            array_byte_count += len(block)
        column_count = array.shape[1] if array.ndim == 2 else 0
        return {_ARRAY_KEY: [offsets_by_block[block], array.size, floats.itemsize, column_count]}

    json_bytes = orjson.dumps(content, default=encode_value, option=orjson.OPT_NON_STR_KEYS)
    json_bytes += b" " * (-len(json_bytes) % _ALIGNMENT_BYTES)
    return b"".join([struct.pack("<II", len(json_bytes), array_byte_count), json_bytes, *offsets_by_block])


def _serialize_readout(readout: Readout) -> dict[str, Any]:
    return {
        "label": readout.label,
        "text": readout.value if isinstance(readout.value, str) else format_number(readout.value, readout.digits),
        "color": readout.style.light if readout.style else None,
        "bar": readout.bar_fraction,
        "fullWidth": readout.full_width,
        "help": get_definition(readout.label),
    }


def _is_float32_sufficient(array: np.ndarray) -> bool:
    """Seven digits suffice for a screen, unless the values share a large offset, as timestamps do."""
    if array.size <= _MAX_EXACT_ARRAY_SIZE:
        return False
    minimum = float(np.fmin.reduce(array, axis=None))
    maximum = float(np.fmax.reduce(array, axis=None))
    magnitude = max(-minimum, maximum)
    # The lower bound avoids underflow. The upper one keeps integers, such as row ids, exact.
    return 1e-30 < magnitude < 1e7 and maximum - minimum > 1e-2 * magnitude


def _compute_patch(current: Any, base: Any) -> Any:
    """Return `_UNCHANGED`, a patch that turns the container `base` into `current`, or else `current` itself.

    This visits every value of every frame, so it compares exact types and tests the common cases first.
    """
    container_type = type(current)
    if container_type is not type(base) or len(current) != len(base):
        return current
    if container_type is dict:
        if current.keys() != base.keys():
            return current
    elif current and type(current[0]) not in _NESTED_TYPES:
        return _UNCHANGED if current == base else current
    changes = {}
    for key, value in current.items() if container_type is dict else enumerate(current):
        base_value = base[key]
        if value is base_value:
            continue
        if type(value) in _CONTAINER_TYPES:
            patch = _compute_patch(value, base_value)
            if patch is not _UNCHANGED:
                changes[key] = patch
        elif type(value) not in _SCALAR_TYPES or type(base_value) not in _SCALAR_TYPES or value != base_value:
            changes[key] = value
    return {_PATCH_KEY: changes} if changes else _UNCHANGED
