"""A configuration file's bytes, as JSON or YAML, read with errors that say where the fault is."""

import json
from collections import Counter
from difflib import get_close_matches
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from onefold_common.contracts.checks import in_short
from onefold_common.contracts.configuration import Configuration
from onefold_common.errors import BadInput

MAX_BYTES = 64 << 20
MAX_VALUES = 2_000_000  # a draft of 1,000 tables and 50,000 fields has about half as many
FORMAT_VERSION = 1
_MAX_KEYS = 100


def parse_configuration(data: bytes, name: str = "The configuration") -> Configuration:
    """Numbers are read as text until a key asks for one, so a column may be called 2026."""
    if len(data) > MAX_BYTES:
        raise BadInput(f"{name} is larger than {MAX_BYTES >> 20} MiB.")
    try:
        document = _load(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise BadInput(f"{name} is not UTF-8 text.", "Save it as UTF-8.") from None
    except RecursionError:
        raise BadInput(f"{name} is nested too deeply.") from None
    except ValueError as error:
        raise BadInput(f"{name} {error}.") from None
    if not isinstance(document, dict):
        raise BadInput(
            f"{name} does not hold the keys identifier_types and tables.",
            "`onefold analyze SOURCE --json` prints a configuration to start from.",
        )
    if (version := document.pop("format_version", "1")) != str(FORMAT_VERSION):
        raise BadInput(
            f"{name} has format_version {version!s:.20}; this onefold reads {FORMAT_VERSION}.",
            "Upgrade onefold.",
        )
    if isinstance(region := document.get("default_phone_region"), str):
        document["default_phone_region"] = region.strip().upper() or None
    try:
        return Configuration.model_validate(document, extra="forbid")
    except ValidationError as error:
        faults = sorted(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        sentences = [_explained(fault, document) for fault in faults]
        raise BadInput(f"{name} is not valid. {in_short(sentences)}") from None


def _load(text: str) -> Any:
    if not text.lstrip().startswith(("{", "[")):
        from onefold_common.contracts.plain_yaml import load_yaml  # slow to import

        return load_yaml(text, MAX_VALUES, _MAX_KEYS)
    if sum(map(text.count, ",[{")) > MAX_VALUES:
        raise ValueError(f"holds more than {MAX_VALUES:,} values")
    try:
        return json.loads(text, object_pairs_hook=_unique, parse_int=str, parse_float=str)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise ValueError(f"is not valid JSON at {where}: {error.msg.removesuffix(' at')}") from None


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(pairs) > _MAX_KEYS:
        raise ValueError(f"has an object of more than {_MAX_KEYS} keys")
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"has the key {key:.100} twice in one object")
    return mapping


def _explained(fault: ErrorDetails, document: Any) -> str:
    *above, key = fault["loc"] or ("",)
    match fault["type"]:
        case "extra_forbidden":
            close = get_close_matches(str(key).lower()[:100], _keys_at(above), n=1)
            hint = f": did you mean {close[0]}?" if close else "."
            return f"{_place(above, document)} has the unknown key {key!s:.100}{hint}"
        case "missing":
            return f"{_place(above, document)} lacks the key {key}."
        case "tuple_type":
            problem = "should be a list"
        case "model_type":
            problem = "should hold keys and values"
        case _:
            problem = fault["msg"].removeprefix("Input ").removeprefix("String ")
    return f"{_place([*above, key], document)} {problem}."


def _place(path: list[str | int], document: Any) -> str:
    """`tables[crm].fields[2].name`: an item goes by its name, or by its position from 1."""
    place = ""
    for step in path:
        document = document[step] if isinstance(document, list) else document.get(step)  # type: ignore[index]
        if isinstance(step, str):
            place += f".{step}"
        else:
            name = document.get("name") if isinstance(document, dict) else None
            place += f"[{name[:100] if name and isinstance(name, str) else step + 1}]"
    return place.removeprefix(".") or "It"


def _keys_at(path: list[str | int]) -> list[str]:
    model: Any = Configuration
    for step in path:
        if isinstance(step, str):
            model = model.model_fields[step].annotation
            while not (isinstance(model, type) and issubclass(model, BaseModel)):
                model = get_args(model)[0]
    return list(model.model_fields)
