"""Configuration files as flat tables of keys, and back."""

import configparser
import io
import json
import tomllib
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import tomlkit
import yaml

Key = tuple[Any, ...]
MOST_KEYS = 2_000


class Format(NamedTuple):
    load: Callable[[str], Any]
    dump: Callable[[dict[Any, Any]], str]


def _ini_parser() -> configparser.ConfigParser:
    # No section is special, so that [DEFAULT] is written back as it was read.
    parser = configparser.ConfigParser(interpolation=None, default_section="\0")
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    return parser


def _load_ini(text: str) -> dict[str, dict[str, str]]:
    parser = _ini_parser()
    parser.read_string(text)
    return {section: dict(parser[section]) for section in parser.sections()}


def _dump_ini(document: dict[Any, Any]) -> str:
    parser, text = _ini_parser(), io.StringIO()
    parser.read_dict(document)
    parser.write(text)
    return text.getvalue()


_YAML = Format(yaml.safe_load, lambda document: yaml.safe_dump(document, sort_keys=False))
_INI = Format(_load_ini, _dump_ini)
FORMATS = {
    ".json": Format(json.loads, json.dumps),
    ".toml": Format(tomllib.loads, tomlkit.dumps),
    ".yaml": _YAML,
    ".yml": _YAML,
    ".ini": _INI,
    ".cfg": _INI,
    ".conf": _INI,
}


def read_keys(path: str, content: bytes) -> dict[Key, Any] | None:
    """Each value by the keys that lead to it. None unless the file is a table of a known format."""
    known = FORMATS.get(PurePosixPath(path).suffix.lower())
    try:
        document = known.load(content.decode("utf-8-sig")) if known else None
    except (ValueError, RecursionError, yaml.YAMLError, configparser.Error):
        return None
    if not isinstance(document, dict):
        return None
    keys: dict[Key, Any] = {}
    pending: list[tuple[Key, Any]] = [((name,), value) for name, value in reversed(document.items())]
    # Counted, since YAML's aliases can describe a table without end.
    for _ in range(MOST_KEYS):
        if not pending:
            return keys
        key, value = pending.pop()
        if isinstance(value, dict) and value:
            pending += [((*key, name), inner) for name, inner in reversed(value.items())]
        else:
            keys[key] = value
    return None


def write_keys(path: str, keys: dict[Key, Any]) -> bytes:
    """Where a key is both a value and a table, the later one stands."""
    document: dict[Any, Any] = {}
    for (*parents, last), value in keys.items():
        table = document
        for parent in parents:
            if not isinstance(table.get(parent), dict) or not table[parent]:
                table[parent] = {}
            table = table[parent]
        table[last] = value
    return FORMATS[PurePosixPath(path).suffix.lower()].dump(document).encode()


def dotted(key: Key) -> str:
    return ".".join(map(str, key))
