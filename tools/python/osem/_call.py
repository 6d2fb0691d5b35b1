"""From keywords to the values of the library's settings, and from its messages to warnings and log records."""

import difflib
import inspect
import logging
import os
import warnings
from typing import Any, NamedTuple

import numpy as np

from ._contents import Scan, Tables, Volume, one_scan, one_volume

Path = str | bytes | os.PathLike[str]
PATHS = (str, bytes, os.PathLike)
CONTENTS = (Scan, Tables, Volume)


class InputWarning(UserWarning):
    """The input can be used, but the result may not be what was meant."""


class Flag(NamedTuple):
    key: str
    value_name: str
    help: str


def keywords(declared: list[tuple[str, str, str]]) -> dict[str, Flag]:
    """The flags, by their keywords."""
    return {"projections" if flag[0] == "scan" else flag[0].replace("-", "_"): Flag(*flag) for flag in declared}


def manual(flags: dict[str, Flag]) -> str:
    """For the end of a docstring."""
    lines = (
        f"        {name} ({flag.value_name or 'bool'}): {flag.help}\n" for name, flag in flags.items() if flag.help
    )
    return "\n    Keyword Args:\n" + "".join(lines)


def _stored_tables(name: str, value: object) -> object:
    if not isinstance(value, Tables):
        raise ValueError(f"{name} is of type {type(value).__name__}: give a path or osem.Tables")
    return value._stored


# What an object becomes where it stands in for a file.
_HOLDERS = {
    "tables": _stored_tables,
    **dict.fromkeys(("projections", "like", "scatter"), one_scan),
    **dict.fromkeys(("initial", "mask", "mu", "ct", "roi"), one_volume),
}


class Held(NamedTuple):
    """An input in memory, and what messages call it."""

    name: str
    contents: object


def _plain(value: Any) -> Any:
    """A bool, an int, a float, bytes, or a list of those."""
    if isinstance(value, slice | range) and value.step in (None, 1):
        return [_plain(value.start or 0), _plain(value.stop)]
    if isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0:
        return [_plain(part) for part in value]
    value = value.item() if hasattr(value, "item") else value
    return value if isinstance(value, int | float) else encoded(value if isinstance(value, PATHS) else str(value))


def encoded(path: Path) -> bytes:
    word = os.fsencode(path)
    if b"\0" in word:
        raise ValueError(f"{path!r} holds a null character")
    return word


class Call:
    """What the library is asked. When the `with` block ends, the library's messages are passed on."""

    def __init__(self, flags: dict[str, Flag], options: dict[str, Any]) -> None:
        self.values: dict[str, Any] = {}
        self.has_arrays = False
        self.config: bytes | None = None
        self.messages: list[tuple[str, str]] = []
        for name, value in options.items():
            if name != "config" and name not in flags:
                nearest = difflib.get_close_matches(name, flags, 1)
                raise TypeError(f"'{name}' is not an option" + "".join(f": try '{other}'" for other in nearest))
            if value is not None and name == "config":
                self.config = encoded(value)
            elif value is not None:
                self.values[flags[name].key] = self._value(name, flags[name], value)

    def _value(self, name: str, flag: Flag, value: Any) -> Any:
        if isinstance(value, bool | np.bool_) == bool(flag.value_name):
            raise ValueError(f"{name} is {value!r}: give {flag.value_name or 'True or False'}")
        if name not in _HOLDERS and not flag.value_name.startswith(("FILE", "FOLDER")):
            return _plain(value)
        is_several = isinstance(value, list | tuple) and all(
            isinstance(item, PATHS + CONTENTS) or getattr(item, "ndim", 0) == 3 for item in value
        )
        inputs: list[bytes | Held] = []
        for number, item in enumerate(value if is_several else [value], 1):
            if isinstance(item, PATHS):
                inputs.append(encoded(item))
            elif name in _HOLDERS:
                self.has_arrays = True
                label = f"<{name} {number}>" if is_several and len(value) > 1 else f"<{name}>"
                inputs.append(Held(label, _HOLDERS[name](name, item)))
            else:
                raise ValueError(f"{name} is of type {type(item).__name__}: give a path")
        return inputs

    def __enter__(self) -> "Call":
        return self

    def __exit__(self, *_: object) -> None:
        level, frame = 1, inspect.currentframe()
        while frame is not None and frame.f_globals.get("__package__") == __package__:
            level, frame = level + 1, frame.f_back
        for kind, words in dict.fromkeys(self.messages):
            if kind == "warning":
                warnings.warn(words, InputWarning, stacklevel=level)
            else:
                logging.getLogger("osem").log(logging.INFO if kind == "info" else logging.DEBUG, "%s", words)
