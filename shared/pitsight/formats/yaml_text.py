"""YAML, and so JSON, as people type it."""

import re
from itertools import chain, pairwise
from typing import Any

import yaml

from pitsight.errors import InputError

MAX_VALUES = 1_000_000


def parse_yaml(data: bytes, name: str, as_text: bool = False) -> dict[str, Any]:
    """With `as_text`, a value such as "no" or "007" stays as it is written."""
    try:
        text = data.decode(yaml.reader.Reader(data).encoding or "utf-8").removeprefix("\ufeff")
        values = _load(text, name, yaml.BaseLoader if as_text else yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        if title := re.match(r"(\s*(#.*\n\s*)*+)\w[^:\n]*\n", text):
            line = title[1].count("\n") + 1
            raise InputError(f"{name}, line {line}, is not `key: value`; put # before a title.") from error
        raise InputError(f"{name}, line {line}, is not valid YAML: {error.problem}.") from error
    except (yaml.YAMLError, UnicodeError, RecursionError) as error:
        raise InputError(f"{name} is not a YAML text file; save it as UTF-8 `key: value` lines.") from error
    except (ValueError, LookupError, AttributeError) as error:
        raise InputError(f"{name} has a value that is not valid YAML: {error}.") from error
    if not isinstance(values, dict | None):
        raise InputError(f"{name} must hold `key: value` lines.")
    return values or {}


def _load(text: str, name: str, loader: type[yaml.BaseLoader | yaml.SafeLoader]) -> object:
    """YAML forbids tabs. They are read as spaces where their width cannot matter."""
    found = set(re.findall(r"^[ \t]+(?=[^\s#])", text, re.MULTILINE))
    # Two spaces after the tabs only line up the keys of a list's item.
    indents = sorted({re.sub(r"\t  $", "\t", indent) for indent in found}, key=len)
    is_consistent = all(map(str.startswith, indents[1:], indents))
    if not (is_consistent or text.lstrip().startswith("{")):
        raise InputError(f"{name} indents with both tabs and spaces; use one of them.")
    spaced = text.expandtabs(4)
    _check(yaml.compose(spaced, loader), name)
    return yaml.load(spaced, loader)


def _check(root: yaml.Node | None, name: str) -> None:
    """A few lines of aliases can stand for billions of values, and a repeated key would hide its first."""
    waiting, count = [root], 0
    while waiting:
        if not isinstance(node := waiting.pop(), yaml.CollectionNode):
            continue
        if (count := count + len(node.value)) > MAX_VALUES:
            raise InputError(f"{name} has over a million values once its aliases are written out; use fewer.")
        if isinstance(node, yaml.MappingNode):
            _require_distinct_keys(node)
        elif node.flow_style:
            _require_one_kind_of_comma(node)
        waiting += chain.from_iterable(node.value) if isinstance(node, yaml.MappingNode) else node.value


def _require_distinct_keys(mapping: yaml.MappingNode) -> None:
    seen: dict[str, object] = {}
    for key, value in mapping.value:
        is_plain = isinstance(key, yaml.ScalarNode) and key.value != "<<"
        if is_plain and seen.setdefault(key.value, value.value) != value.value:
            raise yaml.MarkedYAMLError(problem=f"'{key.value}' is given twice", problem_mark=key.start_mark)


def _require_one_kind_of_comma(items: yaml.CollectionNode) -> None:
    """[1,5, 4] was probably meant as two numbers."""
    gaps = {
        min(after.start_mark.index - one.end_mark.index, 2)
        for one, after in pairwise(items.value)
        if one.end_mark.line == after.start_mark.line and isinstance(one, yaml.ScalarNode)
    }
    if {1, 2} <= gaps and all(
        one.tag.endswith((":int", ":str")) and one.value[-1:].isdecimal() for one in items.value
    ):
        raise yaml.MarkedYAMLError(
            problem="in a list, write decimals with a point, and a space after each comma",
            problem_mark=items.start_mark,
        )
