"""How a resourcing dialogue ended. Either party's transcript tells, so both roles' queries use this."""

from datetime import datetime
from typing import Any

from sutler.agents.runtime.delivery.dialogue import Dialogue
from sutler.agents.runtime.selection import Selection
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
    "released": f"NOT live AND {_STATE} = 'released'",
    "open": "live = 1",
}
"""`ending` as SQL, so that a filter decodes only the rows that it keeps."""


def ending(dialogue: Dialogue[Any]) -> str:
    """One of `ENDINGS`, or "lapsed" if the seeker fell silent."""
    moves = {type(move) for turn in dialogue.turns for move in (turn.move, turn.reply)}
    if dialogue.waiting or dialogue.state in (ResourcingState.QUESTIONED, ResourcingState.OFFERED):
        return "open"
    if dialogue.state == ResourcingState.RELEASED:
        return "released"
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
