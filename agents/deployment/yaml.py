"""Just enough YAML to write a Compose file. Any text that might be read as something else is quoted."""

import re
from collections.abc import Iterator, Mapping, Sequence

Value = str | int | Sequence["Value"] | Mapping[str, "Value"]

_PLAIN = re.compile(
    r"(?!(y|n|yes|no|on|off|true|false|null)\Z)([a-z]|\.?/)[\w./-]*", re.ASCII | re.IGNORECASE
)
_ESCAPED = re.compile(r'[^ -~]|["\\]')


def block(mapping: Mapping[str, Value], indent: str = "") -> Iterator[str]:
    for key, value in mapping.items():
        if isinstance(value, Mapping) and value:
            yield f"{indent}{_inline(key)}:"
            yield from block(value, indent + "  ")
        elif isinstance(value, list) and any(isinstance(item, Mapping) for item in value):
            yield f"{indent}{_inline(key)}:"
            yield from (f"{indent}  - {_inline(item)}" for item in value)
        else:
            yield f"{indent}{_inline(key)}: {_inline(value)}"


def _inline(value: Value) -> str:
    if isinstance(value, int):
        return str(value).lower()
    if isinstance(value, str):
        escaped = _ESCAPED.sub(lambda found: f"\\U{ord(found[0]):08x}", value)
        return value if _PLAIN.fullmatch(value) else f'"{escaped}"'
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_inline(key)}: {_inline(item)}" for key, item in value.items()) + "}"
    return "[" + ", ".join(map(_inline, value)) + "]"
