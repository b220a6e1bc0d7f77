"""Reads the stanzas of a person's client as events, and tells the client which extensions we follow."""

import hashlib
from base64 import b64encode
from contextlib import suppress
from datetime import datetime
from xml.etree.ElementTree import Element

from sutler.agents.runtime.chat.events import Arrived, Event, Presence, Said, Show, Subscribe
from sutler.agents.runtime.core import ENCRYPTED

MAX_ID = 200
IDENTITY = ("client", "bot")
FEATURES = (
    "http://jabber.org/protocol/caps",
    "http://jabber.org/protocol/disco#info",
    "urn:xmpp:message-correct:0",
    "urn:xmpp:ping",
    "urn:xmpp:reactions:0",
    "urn:xmpp:receipts",
    "urn:xmpp:reply:0",
)
"""In the order in which XEP-0115, section 5.1, hashes them."""
_HASH = b64encode(
    hashlib.sha1("<".join(["/".join(IDENTITY) + "//", *FEATURES, ""]).encode()).digest()
).decode()
CAPABILITIES_NODE = f"urn:sutler#{_HASH}"
AVAILABLE = (
    f'<presence><c xmlns="http://jabber.org/protocol/caps" hash="sha-1" node="urn:sutler" ver="{_HASH}"/>'
    "</presence>"
)

_ENCRYPTION = ("}encrypted", "}encryption", "}openpgp", "{jabber:x:encrypted}x")
_PROOFS = (
    "{urn:xmpp:receipts}received",
    "{urn:xmpp:chat-markers:0}received",
    "{urn:xmpp:chat-markers:0}displayed",
)
_SHOWS: dict[str | None, Show] = {"away": "away", "xa": "xa", "dnd": "dnd"}


def is_encrypted(message: Element) -> bool:
    return any(child.tag.endswith(_ENCRYPTION) for child in message)


def read_events(stanza: Element) -> list[Event]:
    match stanza.tag.removeprefix("{jabber:client}"), stanza.get("type"):
        case "message", "chat" | "normal" | None:
            proofs = [Arrived(_id(child)) for child in stanza if child.tag in _PROOFS]
            return [*proofs, *filter(None, [_said(stanza)])]
        case "iq", "result":
            return [Arrived(_id(stanza), by_receipt=False)]
        case "presence", None:
            return [Presence(_SHOWS.get(stanza.findtext("{jabber:client}show"), "online"))]
        case "presence", "unavailable":
            return [Presence(None)]
        case "presence", "subscribe":
            return [Subscribe()]
    return []


def _said(message: Element) -> Said | None:
    target = message.find("{urn:xmpp:reply:0}reply")
    corrected = message.find("{urn:xmpp:message-correct:0}replace")
    quote, text = _split_quote(message)
    # A body beside a reaction or a retraction is only for clients that don't know those.
    if (reactions := message.find("{urn:xmpp:reactions:0}reactions")) is not None:
        target, text = reactions, " ".join(reactions.itertext()).strip()
    elif (retracted := message.find("{urn:xmpp:message-retract:1}retract")) is not None:
        corrected, text = retracted, ""
    elif is_encrypted(message):
        text = ENCRYPTED
    if not text and not quote and corrected is None:
        return None
    return Said(
        text,
        id=_id(message) or _id(message.find("{urn:xmpp:sid:0}origin-id")),
        corrects=_id(corrected),
        points_at=None if target is None else _id(target),
        quote=quote,
        reaction=reactions is not None,
        written=_written(message),
        wants_receipt=message.find("{urn:xmpp:receipts}request") is not None,
    )


def _split_quote(message: Element) -> tuple[str, str]:
    """What the body quotes, and the rest. A quote is a marked range (XEP-0428) or lines with > (XEP-0393)."""
    body, quote = message.findtext("{jabber:client}body", ""), ""
    marked = message.find("{urn:xmpp:fallback:0}fallback[@for='urn:xmpp:reply:0']/{urn:xmpp:fallback:0}body")
    if marked is not None and not body.startswith(">"):  # clients differ in how they count, so > comes first
        with suppress(ValueError):
            start, end = int(marked.get("start", "")), int(marked.get("end", ""))
            body, quote = body[:start] + body[end:], body[start:end]
    lines = body.splitlines()
    quoted = [line for line in lines if line.startswith(">")] if len(lines) > 1 else []
    rest = [line for line in lines if not (quoted and line.startswith(">"))]
    return quote + "\n".join(quoted), "\n".join(rest)


def _written(message: Element) -> float | None:
    with suppress(ValueError, OverflowError):
        delays = message.findall("{urn:xmpp:delay}delay")
        return min(datetime.fromisoformat(delay.get("stamp", "")).timestamp() for delay in delays)
    return None


def _id(element: Element | None) -> str:
    return "" if element is None else element.get("id", "")[:MAX_ID]
