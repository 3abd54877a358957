"""Decodes TOML into a msgspec schema, and rewords validation errors for a file's author."""

import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec
lazy from msgspec import inspect

lazy from regcore.errors import DataError

# msgspec reports the cause and the path only as text. Tests pin these forms.
_ERROR = re.compile(r"(?P<cause>.*?)(?: - at `\$(?P<path>[^`]*)`)?", re.DOTALL)
_MISSING_KEY = re.compile(r"Object missing required field `(.*)`")
_UNKNOWN_KEY = re.compile(r"Object contains unknown field `(.*)`", re.DOTALL)
_INVALID_VALUE = re.compile(r"Expected `|Invalid ")
_PATH_SEGMENT = re.compile(r"\.(?P<key>[^.\[]+)(?:\[(?P<index>\d+|\.\.\.)\])*")


def decode_toml[T](text: str, schema: type[T], file_name: str = "") -> T:
    """Parse `text` and validate it against `schema`, after stripping the whitespace around each string.

    Raises a `DataError` that names `file_name`, the line or the entry and key, and the remedy. A `ValueError` from a
    struct's `__post_init__` is reported in the same way.
    """
    try:
        return msgspec.convert(_strip_strings(tomllib.loads(text)), schema)
    except tomllib.TOMLDecodeError as error:
        description = str(error)
    except RecursionError:
        description = "Its lists or tables are nested too deeply"
    except msgspec.ValidationError as error:
        description = _describe_validation_error(error, schema)
    subject = f"The file {file_name}" if file_name else "The file"
    raise DataError(f"{subject} needs fixing. {description}.")


def read_toml[T](path: Path, schema: type[T], file_name: str = "") -> T:
    """Read the file at `path` and decode it as `schema`. Errors name `file_name`, by default the file's own."""
    file_name = file_name or path.name
    return decode_toml(read_text(path, file_name), schema, file_name=file_name)


def read_text(path: Path, file_name: str) -> str:
    """Return the UTF-8 text of the file at `path`, or raise a `DataError` that names `file_name`."""
    try:
        return path.read_text(encoding="utf-8-sig")  # Some Windows editors write a byte order mark.
    except OSError as error:
        raise DataError(f"The file {file_name} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise DataError(f"The file {file_name} cannot be read. Save it as UTF-8 text.") from None


def describe_unknown_name(category: str, name: str, known_names: Iterable[str]) -> str:
    """Return the message for a `name` that is not among the `known_names` of its `category`, such as "key"."""
    return f"There is no {category} named “{name}”. Choose from {', '.join(known_names)}"


def _strip_strings(value: Any) -> Any:
    match value:
        case str():
            return value.strip()
        case list():
            return [_strip_strings(item) for item in value]
        case dict():
            return {key: _strip_strings(item) for key, item in value.items()}
    return value


def _describe_validation_error(error: msgspec.ValidationError, schema: type) -> str:
    parts = _ERROR.fullmatch(str(error))
    assert parts, "the pattern matches any text"
    cause = parts["cause"]
    segments = [(segment["key"], segment["index"]) for segment in _PATH_SEGMENT.finditer(parts["path"] or "")]
    unknown_key = _UNKNOWN_KEY.fullmatch(cause)
    missing_key = _MISSING_KEY.fullmatch(cause)

    invalid_key = None
    if missing_key:
        invalid_key = missing_key[1]
    elif segments and _INVALID_VALUE.match(cause):
        invalid_key, _ = segments.pop()

    field_types = _get_field_types(inspect.type_info(schema))
    for key, _ in segments:
        field_types = _get_field_types(field_types.get(key))

    if invalid_key:
        remedy = _describe_expected_value(invalid_key, field_types.get(invalid_key))
        cause = remedy or f"Correct {invalid_key}: {cause}"
    elif unknown_key and field_types:
        cause = describe_unknown_name("key", unknown_key[1], field_types)

    location = ", ".join(f"{key} {int(index) + 1}" if index and index.isdigit() else key for key, index in segments)
    return f"In {location}: {cause}" if location else cause


def _get_field_types(type_info: inspect.Type | None) -> dict[str, inspect.Type]:
    """Return the types by TOML key of a struct, or of the struct in a container. Other types have none."""
    match type_info:
        case inspect.StructType(fields=fields):
            return {field.encode_name: field.type for field in fields}
        case (
            inspect.Metadata(type=inner)
            | inspect.CollectionType(item_type=inner)
            | inspect.DictType(value_type=inner)
            | inspect.FrozenDictType(value_type=inner)
            | inspect.UnionType(types=(inner, inspect.NoneType()))
        ):
            return _get_field_types(inner)
    return {}


def _describe_expected_value(key: str, type_info: inspect.Type | None) -> str | None:
    """Return an instruction for writing `key`, or None for a type that has no standard one."""
    match type_info:
        case inspect.Metadata(extra_json_schema={"description": str(description)}):
            return description
        case inspect.Metadata(type=inner) | inspect.UnionType(types=(inner, inspect.NoneType())):
            return _describe_expected_value(key, inner)
        case inspect.CollectionType(item_type=inspect.StructType()):
            return f"Begin each {key} with the line [[{key}]], in double brackets"
        case inspect.FrozenDictType(value_type=inspect.StrType()):
            return f'Give each value in {key} as text in quotes: {key}.name = "..."'
        case inspect.StrType(pattern=None, max_length=None):
            return f'Give {key} as text in quotes: {key} = "..."'
        case inspect.IntType(ge=None, gt=None, le=None, lt=None):
            return f"Give {key} as a whole number, without quotes"
        case inspect.BoolType():
            return f"Give {key} as true or false, without quotes"
    return None
