"""How arguments are declared: as typed attributes, which give both the schema and the check.

Hosts refuse type lists and a root-level oneOf, so the schemas use neither.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from difflib import get_close_matches
from typing import Any, Generic, TypeVar

from semchan.errors import UsageError
from semchan.mcp.protocol import Json
from semchan.settings import MAX_QUERY_CHARS

_Value = TypeVar("_Value")
_Default = TypeVar("_Default")
_MOST_ITEMS, _ITEM_CHARS = 200, 4096
# Gemini CLI adds the first to every call, and Cursor sends the second to a tool without arguments.
_ADDED_BY_HOSTS = ("wait_for_previous", "random_string")
_PYTHON_TYPES = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
}
# A model that is told of these gains nothing.
_SIZE_LIMITS = ("maxLength", "maxItems", "minimum")


class Argument(Generic[_Value]):
    def __init__(self, schema: Json, default: Any, if_true: str = "") -> None:
        self.schema = schema
        self.if_true = if_true
        """What `true` means, for a string that is often taken for a switch."""
        self._default = default

    def __set_name__(self, tool: type, name: str) -> None:
        self._name = name

    def __get__(self, call: "Arguments", tool: type) -> _Value:
        value: _Value = call.given.get(self._name, self._default)
        return value


def text(description: str, if_true: str = "") -> Argument[str]:
    schema = {"type": "string", "description": description, "maxLength": MAX_QUERY_CHARS}
    return Argument(schema, "", if_true)


def texts(description: str, most: int = _MOST_ITEMS) -> Argument[tuple[str, ...]]:
    items = {"type": "string", "maxLength": _ITEM_CHARS}
    schema = {"type": "array", "items": items, "maxItems": most, "description": description}
    return Argument(schema, ())


def integer(
    description: str, default: _Default, minimum: int = 1, **bounds: int
) -> Argument[int | _Default]:
    schema = {"type": "integer", "minimum": minimum, "description": description, **bounds}
    return Argument(schema, default)


def number(description: str, maximum: int) -> Argument[float | None]:
    schema = {"type": "number", "minimum": 0, "maximum": maximum, "description": description}
    return Argument(schema, None)


def switch(description: str) -> Argument[bool]:
    return Argument({"type": "boolean", "description": description}, False)


def choice(description: str, choices: Sequence[_Value]) -> Argument[_Value]:
    """An argument that takes one of these values. The first is the default."""
    return Argument({"type": "string", "enum": choices, "description": description}, choices[0])


class Arguments:
    """One call's arguments. Making it checks them."""

    one_of: Sequence[str] = ()
    """The arguments of which at least one must be given."""
    undescribed: Sequence[str] = ()
    """The arguments that get no description in compact form, as another tool's schema has it."""

    def __init__(self, given: Json) -> None:
        known = self.declared()
        if unknown := given.keys() - {*known, *_ADDED_BY_HOSTS}:
            name = min(unknown)
            close = "".join(f"did you mean {each}? " for each in get_close_matches(name, known, 1))
            raise UsageError(f"unknown argument {name}; {close}known: {', '.join(known) or 'none'}")
        self.given = {}
        for name, argument in known.items():
            value = given.get(name)
            if argument.if_true and str(value).lower() in ("true", "false"):
                value = argument.if_true * (str(value).lower() == "true")
            # Models send these for "not given".
            if value not in (None, "", []):
                self.given[name] = _checked(name, value, argument.schema)
        if self.one_of and not any(map(self.given.get, self.one_of)):
            raise UsageError(f"the argument {' or '.join(self.one_of)} is required")

    @classmethod
    def declared(cls) -> dict[str, Argument[Any]]:
        declared: dict[str, Argument[Any]] = {}
        for group in cls.__mro__:
            for name, each in vars(group).items():
                if isinstance(each, Argument):
                    declared.setdefault(name, each)
        return declared

    @classmethod
    def schema(cls, compact: bool) -> Json:
        properties = {
            name: _brief(each.schema, name not in cls.undescribed) if compact else each.schema
            for name, each in cls.declared().items()
        }
        required = list(cls.one_of) if len(cls.one_of) == 1 else []
        return {"type": "object", "properties": properties} | (
            {"required": required} if required or not compact else {}
        )


def _brief(schema: Json, is_described: bool) -> Json:
    dropped = _SIZE_LIMITS if is_described else (*_SIZE_LIMITS, "description")
    return {
        key: _brief(value, False) if key == "items" else value
        for key, value in schema.items()
        if key not in dropped
    }


def _as_meant(value: Any, kind: str) -> Any:
    """Convert a value to the declared type, where its meaning is plain.

    Models send "1" and 1.0 for 1, one string for a list, and a list of one for a string.
    """
    if isinstance(value, str) and kind != "string":
        with suppress(ValueError, RecursionError):
            parsed = json.loads(value)
            value = parsed if kind != "array" or isinstance(parsed, list) else value
    if kind == "array" and isinstance(value, str):
        return [value]
    if kind == "string" and isinstance(value, list) and len(value) == 1:
        return value[0]
    is_whole = kind == "integer" and isinstance(value, float) and value.is_integer()
    return int(value) if is_whole else value


def _checked(name: str, value: Any, schema: Json) -> Any:
    value = _as_meant(value, schema["type"])
    if type(value) not in _PYTHON_TYPES[schema["type"]]:
        raise UsageError(f"{name} must be of type {schema['type']}")
    if "minimum" in schema and not value >= schema["minimum"]:
        raise UsageError(f"{name} must be at least {schema['minimum']}")
    if "maximum" in schema and value > schema["maximum"]:
        raise UsageError(f"{name} must be at most {schema['maximum']}")
    if "enum" in schema and value not in schema["enum"]:
        raise UsageError(f"{name} must be one of {', '.join(schema['enum'])}")
    if (longest := schema.get("maxLength") or schema.get("maxItems")) and len(value) > longest:
        raise UsageError(f"{name} is too long; the limit is {longest:,}")
    if isinstance(value, list):
        return tuple(_checked(f"each of {name}", item, schema["items"]) for item in value)
    return value
