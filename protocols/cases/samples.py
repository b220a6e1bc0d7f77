"""A well-formed instance of every move, for saying out of turn."""

from typing import Any

from sutler.protocols.cases.script import Known, Send, Talk
from sutler.protocols.moves import name_of
from sutler.protocols.table import Protocol

DECISIONS = ("question", "grant", "alternative", "refuse")
"""A provider's replies to a request or an answer."""

RESOURCE, QUANTITY, FACTS = Known("resource"), Known("quantity"), Known("facts")
ATTRIBUTE, VALUE = Known("attribute"), Known("value")
"""Those of the latest question, or else the coalition's first."""
TASK = Known("task")
BENEFIT = 1e9
"""Of the kit's tasks: enough that no seeker finds one not worth its while."""
QUESTION = Known("question")
"""A text for the owner that no other case shares."""

SAMPLES: dict[str, dict[str, Any]] = {
    "request": {"resource": RESOURCE, "quantity": QUANTITY, "facts": FACTS},
    "question": {"attribute": ATTRIBUTE},
    "answer": {"attribute": ATTRIBUTE, "value": VALUE},
    "withhold": {"attribute": ATTRIBUTE},
    "grant": {"resource": RESOURCE, "quantity": QUANTITY},
    "alternative": {"resource": RESOURCE, "quantity": 1},
    "explain": {"cause": "none"},
    "not-understood": {"reason": "a conformance test"},
    # Worth nothing, so that no coordinator has cause to interrupt its owner.
    "consult": {"text": QUESTION, "options": ["yes", "no"], "value": 0, "deadline": 0.5, "required": False},
    "reply": {"answer": "yes"},
    "declined": {"cause": "unknown"},
    # None of these commands changes anything.
    "submit": {"tasks": [{"id": "no such task", "resource": "no such resource"}]},
    "report": {"tasks": []},
    "give-back": {"task": "no such task"},
    "restock": {"change": "add", "resource": "no such resource", "quantity": 0},
    "issue": {"booking": 2**53 - 1},
    "cancel": {"booking": 2**53 - 1},
    "return": {"booking": 2**53 - 1},
    "undo": {"entry": 2**53 - 1},
    "firm": {"task": "no such task"},
    "receive": {"task": "no such task"},
    "observe": {"series": "no such series", "value": 0},  # malformed, in case it is acted on
    "outcomes": {"tasks": []},
    "rejected": {"problems": []},
}


def sample(talk: Talk, move: str, /, **changes: Any) -> Send:
    return talk.kit(move, **{**SAMPLES.get(move, {}), **changes})


def move_names(protocol: Protocol) -> list[str]:
    return [name_of(move) for move in protocol.moves]
