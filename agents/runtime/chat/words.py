"""Reads a yes or a no. Only a whole text counts, so a yes with a condition is neither."""

import re
from typing import Literal

from sutler.agents.coalition.words import Words
from sutler.agents.files.spelling import fold
from sutler.agents.runtime.core import ENCRYPTED

_NODS = {"ok", "okay", "k", "fine", "sure", "alright", "all right", "👍", "👌", "✅", "✔"}
_YES = {"yes", "y", "yeah", "yep", "yup", "approve", "approved", "agreed", "go ahead", *_NODS}
_NO = {"no", "n", "nope", "deny", "denied", "refuse", "refused", "reject", "rejected", "👎", "❌"}
_THANKS = {"thanks", "thank you", "thx", "many thanks", "thanks a lot", "🙏"}
_COURTESIES = re.compile(r"\b(please|pls|thanks|thank you)\b")
_ORNAMENTS = re.compile('[\ufe0f\U0001f3fb-\U0001f3ff.,!"。！،]')
"""Punctuation, and an emoji's style and skin tone. A question mark is no ornament."""


def _bare(text: str) -> str:
    return " ".join(_ORNAMENTS.sub(" ", fold(text)).split())


def _phrases(text: str) -> set[str]:
    """The text without courtesies: as a whole if that is a known phrase, or else word by word."""
    rest = " ".join(_COURTESIES.sub(" ", _bare(text)).split())
    return {rest} if rest in _YES | _NO else set(rest.replace("go ahead", "yes").split())


def yes_or_no(text: str, own: Words) -> Literal["yes", "no"] | None:
    """What "Yes, please", "ok 👍" or a coalition's own word means."""
    yes, no = set(map(_bare, own.yes)), set(map(_bare, own.no))
    for phrases in ({_bare(text)} - {""}, _phrases(text)):
        if phrases and phrases <= yes | (_YES - no):
            return "yes"
        if phrases and phrases <= no | (_NO - yes):
            return "no"
    return None


def is_nod(text: str) -> bool:
    """Whether the text, like "ok", may only acknowledge whatever was said last."""
    return bool(phrases := _phrases(text)) and phrases <= _NODS


def is_thanks(text: str) -> bool:
    """Whether the text is a courtesy and no more, and so needs no reply."""
    return _bare(text) in _THANKS


def mentions_yes(text: str, own: Words) -> bool:
    return not {"yes", *map(_bare, own.yes)}.isdisjoint(_bare(text).split())


def is_unreadable(text: str) -> bool:
    """Whether the text is encrypted from end to end."""
    return text == ENCRYPTED or text.startswith(("?OTR", "-----BEGIN PGP"))
