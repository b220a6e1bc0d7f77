"""The parts of the specification that are made from the code: moves, states, limits and requirements."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from sutler.protocols.cases.requirements import REQUIREMENTS
from sutler.protocols.codec import PROTOCOLS
from sutler.protocols.moves import Ack, Move, NotUnderstood, Release, Wait, name_of
from sutler.protocols.schemas import schema, short_name
from sutler.protocols.table import Protocol

JsonSchema = dict[str, Any]
DELIVERY_MOVES = (Release, Ack, Wait, NotUnderstood)
_BLOCK = re.compile(r"(<!-- generated: (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)
_BOUNDS = {
    "minimum": "≥ {:g}",
    "exclusiveMinimum": "> {:g}",
    "maximum": "≤ {:g}",
    "maxLength": "≤ {} characters",
    "maxItems": "≤ {} items",
}


def refresh(page: str, **blocks: str) -> str:
    """The page, with each `<!-- generated: NAME -->` block written anew. `blocks` adds to those made here."""
    blocks |= {f"requirements {letter}": _requirements(letter) for letter in {id[0] for id in REQUIREMENTS}}
    for protocol in PROTOCOLS.values():
        name, definitions = short_name(protocol), schema(protocol)["$defs"]
        own = [move for move in protocol.moves if move not in DELIVERY_MOVES]
        blocks[f"moves {name}"] = _moves(own, definitions)
        blocks[f"records {name}"] = _records(protocol, definitions)
        if protocol.transitions:
            blocks[f"states {name}"] = f"{_transitions(protocol)}\n\n{diagram(protocol)}"
            blocks["moves delivery"] = _moves(DELIVERY_MOVES, definitions)
    return _BLOCK.sub(lambda found: f"{found[1]}{blocks[found[2]]}\n{found[3]}", page)


def table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [headers, ["---"] * len(headers), *rows])


def diagram(protocol: Protocol) -> str:
    """In Mermaid. An edge is the opener's move and the responder's reply."""
    edges: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for state, moves in protocol.transitions.items():
        for move, replies in moves.items():
            for reply, after in replies.items():
                edges[state, after].append(f"{name_of(move)} / {name_of(reply)}")
    for state, after in protocol.lapses.items():
        edges[state, after].append("lapse")
    lines = [
        f"{_node(start)} --> {_node(end)}: {'<br>'.join(labels)}" for (start, end), labels in edges.items()
    ]
    return "\n    ".join(["```mermaid\nstateDiagram-v2", "[*] --> new", *lines]) + "\n```"


def _node(state: str) -> str:
    return state.replace("-", "_")


def _transitions(protocol: Protocol) -> str:
    rows = [
        (
            state,
            f"`{name_of(move)}`" + (" (may get `wait`)" if move in protocol.slow else ""),
            ", ".join(f"`{name_of(reply)}` → {after}" for reply, after in replies.items()),
        )
        for state, moves in protocol.transitions.items()
        for move, replies in moves.items()
    ]
    lapses = [(state, "nothing in time", f"none → {after}") for state, after in protocol.lapses.items()]
    return table(["In state", "The opener sends", "Reply, and next state"], [*rows, *lapses])


def _moves(moves: Iterable[type[Move]], definitions: JsonSchema) -> str:
    rows = [
        (
            f"`{name_of(move)}`",
            _fields(found := definitions[move.__name__]),
            found["description"],
            f"`{move.performative}`",
        )
        for move in moves
    ]
    return table(["Move", "Fields", "Meaning", "Performative"], rows)


def _records(protocol: Protocol, definitions: JsonSchema) -> str:
    moves = {move.__name__ for move in protocol.moves}
    rows = [
        (name, _fields(each), each["description"]) for name, each in definitions.items() if name not in moves
    ]
    return table(["Record", "Fields", "Meaning"], rows)


def _fields(record: JsonSchema) -> str:
    def default(name: str, field: JsonSchema) -> str:
        return "" if name in record["required"] else f"; default `{json.dumps(field.get('default'))}`"

    fields = {name: field for name, field in record["properties"].items() if name != "move"}
    return "<br>".join(f"`{name}`: {_type(field)}{default(name, field)}" for name, field in fields.items())


def _type(field: JsonSchema) -> str:
    if "$ref" in field:
        return str(field["$ref"].rpartition("/")[2])
    if "anyOf" in field:
        return " or ".join(map(_type, field["anyOf"]))
    if "enum" in field:
        return "one of " + ", ".join(f"`{value}`" for value in field["enum"])
    kind = field.get("format", field["type"])
    if inner := field.get("items") or field.get("additionalProperties"):
        kind = f"{kind} of [{_type(inner)}]"
    bounds = [wording.format(field[key]) for key, wording in _BOUNDS.items() if key in field]
    if field.get("minLength"):
        bounds.insert(0, "not empty")
    return f"{kind} ({', '.join(bounds)})" if bounds else str(kind)


def _requirements(letter: str) -> str:
    rows = [
        (id, each.force + ("" if each.tested else " †"), each.text)
        for id, each in REQUIREMENTS.items()
        if id[0] == letter
    ]
    return table(["No.", "Force", "Requirement"], rows)
