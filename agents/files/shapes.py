"""Every way in which parsed TOML misses a type, in plain words.

msgspec is the judge, but it stops at the first fault and hides dictionary keys. So this descends into
whatever it refuses, and asks it about the parts.
"""

from collections.abc import Iterator, Mapping
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import msgspec
from msgspec import inspect

from sutler.agents.files.spelling import suggest
from sutler.agents.files.text import printable, quoted
from sutler.agents.files.toml_lines import Keys

Fault = tuple[Keys, str]

_PLAIN = {
    inspect.BoolType: "true or false",
    inspect.DateType: "a date such as 2027-04-23",
    inspect.DateTimeType: "a date and time such as 2027-04-23 14:30:00",
    inspect.DictType: "a table",
    inspect.StructType: "a table",
}
_BOUNDS = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}


def faults(value: object, wanted: Any, keys: Keys = ()) -> Iterator[Fault]:
    """Where and why the value doesn't convert to the type. Nothing if it does."""
    try:
        msgspec.convert(value, wanted)
    except msgspec.ValidationError as error:
        inner = (fault for option in _options(wanted) for fault in _inner_faults(value, option, keys))
        yield next(inner, None) or (keys, _cause(value, inspect.type_info(wanted), error))
        yield from inner


def _options(wanted: Any) -> list[Any]:
    """The members of a union, without their constraints."""
    if get_origin(wanted) is Annotated:
        return _options(get_args(wanted)[0])
    if get_origin(wanted) in (Union, UnionType):
        return [option for member in get_args(wanted) for option in _options(member)]
    return [wanted]


def _inner_faults(value: object, wanted: Any, keys: Keys) -> Iterator[Fault]:
    origin, arguments = get_origin(wanted), get_args(wanted)
    if isinstance(value, dict) and origin in (dict, Mapping):
        for key, item in value.items():
            yield from (
                (place, f"the name {cause}") for place, cause in faults(key, arguments[0], (*keys, key))
            )
            yield from faults(item, arguments[1], (*keys, key))
    elif isinstance(value, dict) and isinstance(wanted, type) and issubclass(wanted, msgspec.Struct):
        yield from _field_faults(value, wanted, keys)
    elif isinstance(value, list) and origin not in (dict, Mapping) and isinstance(origin, type):
        is_fixed = origin is tuple and ... not in arguments
        item_types = arguments if is_fixed else arguments[:1] * len(value)
        if len(item_types) == len(value):
            for index, item in enumerate(value):
                yield from faults(item, item_types[index], (*keys, index))


def _field_faults(table: dict[str, object], wanted: type[msgspec.Struct], keys: Keys) -> Iterator[Fault]:
    fields = {field.encode_name: field for field in msgspec.structs.fields(wanted)}
    for key, item in table.items():
        if key in fields:
            yield from faults(item, fields[key].type, (*keys, key))
        elif wanted.__struct_config__.forbid_unknown_fields:
            yield (*keys, key), f"unknown key; {suggest(key, fields)}"
    for key, field in fields.items():
        if field.required and key not in table:
            yield (*keys, key), "is missing"


def _cause(value: object, wanted: inspect.Type, error: msgspec.ValidationError) -> str:
    if error.__cause__:  # the Struct's own __post_init__ has said why
        return printable(str(error.__cause__))
    options = _written_options(wanted)
    if isinstance(value, str) and len(options) == 1 and isinstance(options[0], inspect.LiteralType):
        return f"{quoted(value)} is unknown; {suggest(value, map(str, options[0].values))}"
    shown = f"the text {quoted(value)}" if isinstance(value, str) else _show(value)
    return f"must be {' or '.join(dict.fromkeys(map(_describe, options)))}, not {shown}"


def _written_options(wanted: inspect.Type) -> list[inspect.Type]:
    """The alternatives that TOML can express, which None is not."""
    if isinstance(wanted, inspect.Metadata):
        return _written_options(wanted.type)
    if isinstance(wanted, inspect.UnionType):
        return [option for member in wanted.types for option in _written_options(member)]
    return [] if isinstance(wanted, inspect.NoneType) else [wanted]


def _describe(wanted: inspect.Type) -> str:
    match wanted:
        case inspect.IntType() | inspect.FloatType():
            noun = "a whole number" if isinstance(wanted, inspect.IntType) else "a number"
            bounds = ((words, getattr(wanted, name)) for name, words in _BOUNDS.items())
            return _limited(noun, [f"{words} {bound:,.15g}" for words, bound in bounds if bound is not None])
        case inspect.StrType():
            pattern = [f"matching {wanted.pattern}"] if wanted.pattern else []
            return _limited("text in quotes", _lengths(wanted, "character") + pattern)
        case inspect.LiteralType():
            return " or ".join(map(_show, wanted.values))
        case inspect.TupleType():
            return f"a list of {_count(len(wanted.item_types), 'item')}"
        case inspect.CollectionType():
            return _limited("a list in square brackets", _lengths(wanted, "item"))
    return _limited(_PLAIN.get(type(wanted), "another kind of value"), _lengths(wanted, "key"))


def _lengths(wanted: inspect.Type, unit: str) -> list[str]:
    lengths = {
        "at least": getattr(wanted, "min_length", None),
        "at most": getattr(wanted, "max_length", None),
    }
    return [f"{words} {_count(length, unit)}" for words, length in lengths.items() if length]


def _limited(noun: str, limits: list[str]) -> str:
    return f"{noun} ({', '.join(limits)})" if limits else noun


def _count(number: int, unit: str) -> str:
    return f"{number:,} {unit}{'' if number == 1 else 's'}"


def _show(value: object) -> str:
    match value:
        case str():
            return quoted(value)
        case bool():
            return str(value).lower()
        case list():
            return f"a list of {_count(len(value), 'item')}"
        case dict():
            return f"a table of {_count(len(value), 'key')}"
    return str(value)
