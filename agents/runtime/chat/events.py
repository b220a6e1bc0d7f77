"""What a person's client tells a core, and what a core says back."""

from typing import Literal, Self

from msgspec import Struct

Show = Literal["online", "away", "xa", "dnd"]
"""How available a device says that its person is (RFC 6121, section 4.7.2.1), from most to least."""


class Said(Struct, frozen=True):
    """A message. A retraction is a correction with no text."""

    text: str
    id: str = ""
    corrects: str = ""
    points_at: str | None = None
    """The id of the message that this replies or reacts to."""
    quote: str = ""
    reaction: bool = False
    written: float | None = None
    """When, if it was held up on the way (XEP-0203)."""
    wants_receipt: bool = False


class Arrived(Struct, frozen=True):
    """The line with this id has reached a device."""

    id: str
    by_receipt: bool = True


class Presence(Struct, frozen=True):
    show: Show | None
    """None when the device has gone offline."""


class Subscribe(Struct, frozen=True):
    """The person has added us as a contact."""


Event = Said | Arrived | Presence | Subscribe


class Line(str):
    """Text for a person, with an id. To a driver that knows nothing of chat it is plain text.

    Its line breaks are kept, so anything in it that a peer wrote must be made `printable` first.
    """

    id: str
    confirm: bool
    """Whether to ask for proof that it arrived."""
    store: bool
    """Whether a server should keep it for someone who is offline."""

    def __new__(cls, text: str, id: str, confirm: bool = False, store: bool = True) -> Self:
        line = super().__new__(cls, text)
        line.id, line.confirm, line.store = id, confirm, store
        return line


class Signal(str):
    """Something for a person's client rather than for the person: a receipt for `id`, or a presence type."""

    id: str

    def __new__(
        cls, kind: Literal["received", "subscribe", "subscribed", "unsubscribe", "unsubscribed"], id: str = ""
    ) -> Self:
        signal = super().__new__(cls, kind)
        signal.id = id
        return signal
