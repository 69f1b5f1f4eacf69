"""Typed settings, and the one place where a user's YAML or dictionary becomes them."""

import difflib
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError

from pitsight.errors import InputError
from pitsight.formats.yaml_text import parse_yaml

MAX_CONFIG_BYTES = 1 << 20
WITH_COMMA = re.compile(r"[-+]?\d+,\d+")
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")

Config = Mapping[str, Any] | str | os.PathLike[str] | None
"""Settings as a user gives them: a dictionary, the path of a YAML file, or nothing."""


def _ordered(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] > pair[1]:
        raise ValueError("give the lower end first")
    return pair


def _paired(value: object) -> object:
    if isinstance(value, str) and WITH_COMMA.fullmatch(value):
        low, high = value.split(",")
        if high[0] != "0" and int(low) <= int(high):
            raise ValueError(f"'{value}' could be one number or two; write {low}.{high} or [{low}, {high}]")
        return value, value
    return (value, value) if isinstance(value, int | float) else value


type Span[Value] = Annotated[tuple[Value, Value], BeforeValidator(_paired), AfterValidator(_ordered)]
"""The lowest and highest value of something that is drawn at random, or its only one."""

Names = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
"""One name, or a list of them."""


class Settings(BaseModel):
    """Frozen, and strict about keys, so that a typing error cannot pass for a default."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def home() -> Path:
    """The embedded workspace's folder."""
    return Path(os.environ.get("PITSIGHT_HOME") or "~/.pitsight").expanduser()


def read_config(config: Config, **overrides: Any) -> dict[str, Any]:
    """The user's settings, with each override that is not None laid on top."""
    values = config if isinstance(config, Mapping) else {} if config is None else _read_yaml(Path(config))
    return {**values, **{key: value for key, value in overrides.items() if value is not None}}


def _read_yaml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_CONFIG_BYTES:
            raise InputError(f"{path} is over 1 MiB, which is too large for a settings file.")
        return parse_yaml(path.read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def layered(base: Mapping[str, Any], top: Mapping[str, Any]) -> dict[str, Any]:
    """`top` laid over `base`, section by section."""
    merged = dict(base)
    for key, value in top.items():
        both_sections = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = layered(base[key], value) if both_sections else value
    return merged


def choose[Value](what: str, name: object, options: Mapping[str, Value]) -> Value:
    """The option of that name, in any letter case, or an error that lists them."""
    if not isinstance(name, str) or name.lower() not in options:
        raise InputError(f"There is no {what} {name!r}; choose from {', '.join(options)}.")
    return options[name.lower()]


def parse[Model: BaseModel](kind: type[Model], values: Mapping[str, Any]) -> Model:
    """Validate settings; the error names the first wrong key."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        path = [part for part in first["loc"] if isinstance(part, str)]
        key = ".".join(path)
        if first["type"] in ("float_parsing", "int_parsing") and WITH_COMMA.fullmatch(str(first["input"])):
            return parse(kind, _with_points(values, error, key))
        if first["type"] == "extra_forbidden":
            raise InputError(f"Unknown setting '{key}'; {_suggestion(kind, path)}") from None
        reason = first["msg"].removeprefix("Value error, ")
        if first["type"] == "missing" and isinstance(first["loc"][-1], str):
            raise InputError(f"Setting '{key}' is missing.") from None
        if first["type"] in ("tuple_type", "missing", "too_long"):
            reason = "give a list of the right length, such as [low, high]"
        subject = f"Setting '{key}' is" if key else "The settings are"
        raise InputError(f"{subject} wrong: {reason[0].lower()}{reason[1:]}.") from None


def _with_points(values: Mapping[str, Any], error: ValidationError, key: str) -> Any:
    """The values, with a point for each decimal comma that `error` stumbled on."""
    texts = {str(one["input"]) for one in error.errors() if one["type"] == "float_parsing"}
    decimals = {text for text in texts if WITH_COMMA.fullmatch(text) and not THOUSANDS.fullmatch(text)}

    def mended(value: object) -> object:
        if isinstance(value, Mapping):
            return {name: mended(one) for name, one in value.items()}
        if isinstance(value, list | tuple):
            return list(map(mended, value))
        return float(value.replace(",", ".")) if isinstance(value, str) and value in decimals else value

    if (first := error.errors()[0]["input"]) not in decimals or (result := mended(values)) == values:
        cure = "write a point" if first in texts else "give a whole number"
        raise InputError(f"Setting '{key}' cannot have the comma in '{first}'; drop it, or {cure}.") from None
    return result


def _suggestion(kind: Any, path: list[str]) -> str:
    for section in path[:-1]:
        kind = kind.model_fields[section].annotation
        kind = next(iter(get_args(kind)), kind)  # Of a list of sections, or of an optional one.
    close = difflib.get_close_matches(path[-1].lower(), kind.model_fields, n=1)
    return f"did you mean '{close[0]}'?" if close else f"the keys there are {', '.join(kind.model_fields)}."
