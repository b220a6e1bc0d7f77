"""An agent's log: a line on standard error for each thing that its operator should know."""

import logging

from sutler.agents.files.text import printable


class _Plain(logging.Formatter):
    """Logs quote peers, whose text must not steer the terminal."""

    def format(self, record: logging.LogRecord) -> str:
        lines = f"{record.name.removeprefix('sutler.')}: {super().format(record)}".split("\n")
        return "\n  ".join(map(printable, lines))


def log_to_terminal(level: int) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Plain())
    logging.basicConfig(level=logging.ERROR, handlers=[handler], force=True)
    logging.getLogger("sutler").setLevel(level)
    logging.getLogger("slixmpp").setLevel(logging.CRITICAL)  # the link explains its own troubles
