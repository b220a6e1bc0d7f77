"""JSON Schemas of message bodies, made from the moves' own types."""

from typing import Any

import msgspec

from sutler.protocols.codec import MAX_DIALOGUE_ID
from sutler.protocols.moves import Count, NotUnderstood, name_of
from sutler.protocols.table import Protocol


def short_name(protocol: Protocol) -> str:
    """As in "resourcing"."""
    return protocol.name.removeprefix("sutler.").partition("/")[0]


def schema(protocol: Protocol) -> dict[str, Any]:
    """Any one message of the protocol: the envelope, and the fields of one of its moves."""
    moves, definitions = msgspec.json.schema_components(protocol.moves)
    for move in protocol.moves:
        definition = definitions[move.__name__]
        definition["title"] = name_of(move)
        definition["required"] = ["move", *(name for name in definition["required"] if name != "move")]
    for definition in definitions.values():
        definition["description"] = " ".join(definition["description"].split())
    in_dialogues = bool(protocol.transitions)
    dialogue = {"maxLength": MAX_DIALOGUE_ID} if in_dialogues else {}
    envelope = {"dialogue": {"type": "string", **dialogue}, "n": msgspec.json.schema(Count)}
    named_dialogue = {
        "if": {"properties": {"move": {"const": name_of(NotUnderstood)}}},
        "else": {"properties": {"dialogue": {"minLength": 1}}},
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": protocol.name,
        "type": "object",
        "properties": {"protocol": {"const": protocol.name}, **envelope},
        "required": ["protocol", *(envelope if in_dialogues else ())],
        **(named_dialogue if in_dialogues else {}),
        "oneOf": list(moves),
        "$defs": definitions,
    }
