"""How a resourcing dialogue ended. Either party's transcript tells, so both roles' queries use this."""

from datetime import datetime
from typing import Any

from sutler.agents.runtime.delivery.dialogue import Dialogue
from sutler.agents.runtime.selection import Selection
from sutler.protocols.moves import Release
from sutler.protocols.resourcing import Grant, Refuse, Reject, ResourcingState, Withhold


def _made(side: str, move: str) -> str:
    """Only a turn can hold this text, for quotes in anyone's own words are escaped."""
    return f"""body GLOB '*{side}":{{"move":"{move}"*'"""


_STATE = "json_extract(body, '$.state')"
_FAILED = f"NOT live AND {_STATE} NOT IN ('granted', 'released')"
ENDINGS = {
    "granted": f"{_made('reply', 'grant')} AND NOT live AND {_STATE} = 'granted'",
    "alternative": f"{_made('move', 'accept')} AND NOT live AND {_STATE} = 'granted'",
    "refused": f"{_made('reply', 'refuse')} AND {_FAILED}",
    "declined": f"{_made('move', 'reject')} AND {_FAILED}",
    "withheld": f"{_made('move', 'withhold')} AND {_FAILED}",
    "unanswered": f"{_made('move', 'release')} AND NOT {_made('reply', '*')}",
    "released": f"{_made('move', 'release')} AND {_made('reply', '*')}",
    "open": f"live = 1 AND NOT {_made('move', 'release')}",
}
"""`ending` as SQL, so that a filter decodes only the rows that it keeps."""


def ending(dialogue: Dialogue[Any]) -> str:
    """One of `ENDINGS`, or "lapsed" if the seeker fell silent."""
    moves = {type(move) for turn in dialogue.turns for move in (turn.move, turn.reply)}
    if Release in moves:  # it is over for the seeker, though the move is repeated until it is confirmed
        return "released" if any(turn.reply is not None for turn in dialogue.turns) else "unanswered"
    if dialogue.waiting or dialogue.state in (ResourcingState.QUESTIONED, ResourcingState.OFFERED):
        return "open"
    if dialogue.state == ResourcingState.GRANTED:
        return "granted" if Grant in moves else "alternative"
    named = ((Refuse, "refused"), (Reject, "declined"), (Withhold, "withheld"))
    return next((ending for move, ending in named if move in moves), "lapsed")


def narrow(dialogues: Selection, resource: str, ended: str, since: datetime | None) -> Selection:
    """An empty filter lets everything through."""
    dialogues = dialogues.having("$.turns[0].move.resource", resource)
    if ended:
        dialogues = dialogues.where(ENDINGS.get(ended, "0"))
    return dialogues.where("json_extract(body, '$.opened') >= ?", since.timestamp()) if since else dialogues
