"""Outgoing stanzas, written as text: building them as objects costs ten times as much."""

from sutler.agents.files.text import printable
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


def stanza(address: str, content: Message | str) -> str:
    """A protocol message with SPADE's metadata, or a line of plain text for a person."""
    to = _escape(address).replace('"', "&quot;")
    if isinstance(content, str):
        return _TEXT % (to, _escape(printable(content)))
    body, thread = _escape(encode(content)), _escape(content.dialogue)
    return _MESSAGE % (to, body, content.move.performative, content.protocol, thread)


def _escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
