"""Names as people type them."""

import re
import unicodedata
from collections.abc import Collection, Iterable

from sutler.agents.files.text import printable, quoted
from sutler.protocols.tasks import MAX_NAME

MAX_LISTED = 8

_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")


def tidy(text: str) -> str:
    """The text in composed form, without stray spaces or the invisible marks that pasting leaves."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    return " ".join(text.split())


def fold(text: str) -> str:
    """The key by which names are compared: blind to Unicode form, letter case and stray spaces."""
    if text.isascii():
        return " ".join(text.lower().split())
    text = unicodedata.normalize("NFKC", text).casefold()
    # The Turkish i's have no case pairs outside Turkish, and word processors curl apostrophes.
    return tidy(text.replace("ı", "i").replace("i\u0307", "i").replace("’", "'").lower())


class UnknownName(ValueError):
    """Its suggestion is slow to find, so it is sought only when the message is shown."""

    def __str__(self) -> str:
        text, names = self.args
        return f"{quoted(text)} is unknown; {suggest(text, names)}"


class Names:
    """Known names, indexed to find the one that a text means in constant time."""

    def __init__(self, names: Iterable[str]) -> None:
        self.exact = dict.fromkeys(names)
        self._folded: dict[str, list[str]] = {}
        for name in self.exact:
            self._folded.setdefault(fold(name), []).append(name)

    def find(self, text: str) -> str | None:
        """The one name that the text means, if there is one."""
        if text in self.exact:
            return text
        found = self._folded.get(fold(text), ())
        return found[0] if len(found) == 1 else None

    def match(self, text: str) -> str:
        """The name that the text means, or a ValueError that suggests one."""
        name = self.find(text)
        if name is None:
            raise UnknownName(text, self.exact)
        return name


def match(text: str, names: Iterable[str]) -> str:
    """The name that the text means, in its own spelling, or a ValueError that suggests one."""
    return text if isinstance(names, Collection) and text in names else Names(names).match(text)


def nearest(text: str, names: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The name most like the text, if their similarity, from 0 to 1, reaches the cutoff."""
    from difflib import get_close_matches

    by_letters = {unaccented(name): name for name in names}
    close = get_close_matches(unaccented(text[:MAX_NAME]), by_letters, n=1, cutoff=cutoff)
    return by_letters[close[0]] if close else None


def suggest(text: str, names: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest one, or else a short list."""
    known = list(names)
    if not known:
        return "none is defined"
    if close := nearest(text, known):
        return f"did you mean {quoted(close, MAX_NAME)}?"
    rest = f" and {len(known) - MAX_LISTED} more" if len(known) > MAX_LISTED else ""
    return f"use one of {printable(', '.join(known[:MAX_LISTED]))}{rest}"


def unaccented(text: str) -> str:
    letters = unicodedata.normalize("NFD", fold(text))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
