"""Rewrites the generated documents: `python -m sutler.agents.conformance.pages docs`."""

import json
import sys
from pathlib import Path

from msgspec.structs import asdict

from sutler.agents.coalition.public import Limits, Timeouts
from sutler.agents.runtime.context import BURST_SECONDS
from sutler.protocols.codec import MAX_BODY, MAX_DEPTH, MAX_DIALOGUE_ID, PROTOCOLS
from sutler.protocols.reference import refresh, table
from sutler.protocols.schemas import schema, short_name

_TIMEOUTS = {
    "reply": "An opener gives up on a silent responder.",
    "question": "A question lapses.",
    "offer": "An offer lapses.",
    "wait": "A provider's `wait` ends in a final reply.",
    "follow": "A coordinator stops sending to a follower that hasn't renewed.",
}
_LIMITS = {
    "open_dialogues": "Dialogues that one sender may have open with one responder.",
    "rate": f"Messages a second from one sender, which may save up {BURST_SECONDS} seconds' worth.",
}


def pages(docs: Path) -> dict[Path, str]:
    """What each generated file under `docs` should hold."""
    rows = [
        (f"`timeouts.{key}`", f"{value:g} s", _TIMEOUTS[key]) for key, value in asdict(Timeouts()).items()
    ]
    rows += [(f"`limits.{key}`", f"{value:g}", _LIMITS[key]) for key, value in asdict(Limits()).items()]
    rows += [
        (
            "fixed",
            f"{MAX_BODY} bytes",
            "A body, in UTF-8. A control message may be as long as the server carries.",
        ),
        ("fixed", str(MAX_DEPTH), "Nesting of objects and arrays. The body itself is level 1."),
        ("fixed", str(MAX_DIALOGUE_ID), "Characters in a dialogue's id, all printable."),
    ]
    page = docs / "protocol.md"
    schemas = {
        docs / "schemas" / f"{short_name(protocol)}.json": json.dumps(schema(protocol), indent=2) + "\n"
        for protocol in PROTOCOLS.values()
    }
    return {
        page: refresh(page.read_text("utf-8"), limits=table(["Key", "Default", "Meaning"], rows)),
        **schemas,
    }


if __name__ == "__main__":
    for path, text in pages(Path(sys.argv[1])).items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, "utf-8")
