"""Outgoing stanzas, written as text: building them as objects costs ten times as much."""

from sutler.agents.files.text import printable
from sutler.agents.runtime.chat.events import Line, Signal
from sutler.protocols.codec import Message, encode

_FIELD = '<field var="{}" type="text-single"><value>{}</value></field>'
# Protocol messages are repeated by their sender, so a server need not store them (XEP-0334).
_MESSAGE = (
    '<message type="chat" to="%s"><body>%s</body><x xmlns="jabber:x:data" type="form">'
    "<title>spade:x:metadata</title>"
    + "".join(_FIELD.format(name, "%s") for name in ("performative", "protocol", "_thread_node"))
    + '</x><no-store xmlns="urn:xmpp:hints"/></message>'
)
_TEXT = '<message type="chat" to="%s"><body>%s</body></message>'
_LINE = (
    '<message type="chat" to="{to}" id="{id}"><body>{text}</body>'
    '<origin-id xmlns="urn:xmpp:sid:0" id="{id}"/>{extras}</message>'
)
_CONFIRM = '<request xmlns="urn:xmpp:receipts"/><markable xmlns="urn:xmpp:chat-markers:0"/>'
_NO_STORE = '<no-store xmlns="urn:xmpp:hints"/>'
_PING = '<iq type="get" to="{to}" id="{id}"><ping xmlns="urn:xmpp:ping"/></iq>'
_RECEIPT = '<message type="chat" to="{to}"><received xmlns="urn:xmpp:receipts" id="{id}"/></message>'


def stanza(address: str, content: Message | str) -> str:
    """A protocol message with SPADE's metadata, or a line of plain text for a person."""
    to = _escape(address).replace('"', "&quot;")
    if isinstance(content, str):
        return _for_person(to, content)
    body, thread = _escape(encode(content)), _escape(content.dialogue)
    return _MESSAGE % (to, body, content.move.performative, content.protocol, thread)


def _for_person(to: str, content: str) -> str:
    rows = content.split("\n") if isinstance(content, Line) else [content]
    text = _escape("\n".join(map(printable, rows)))
    if not isinstance(content, Line | Signal):
        return _TEXT % (to, text)
    id = _escape(printable(content.id)).replace('"', "&quot;")
    if isinstance(content, Signal):
        return _RECEIPT.format(to=to, id=id) if id else f'<presence to="{to}" type="{text}"/>'
    extras = (_CONFIRM if content.confirm else "") + ("" if content.store else _NO_STORE)
    ping = _PING.format(to=to, id=id) if content.confirm and "/" in to else ""
    return _LINE.format(to=to, id=id, text=text, extras=extras) + ping


def _escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
