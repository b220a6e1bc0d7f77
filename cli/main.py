"""The `sutler` command. Every worker process imports this module again, so it holds nothing heavy."""

import io
import signal
import sys

from sutler.agents.files.text import printable
from sutler.agents.processes.tuning import tune_process
from sutler.protocols.errors import BadInput, Failure
from sutler.server.litter import remove_upload_folder

MAX_PROBLEMS = 101


def main() -> None:
    tune_process()
    from sutler.cli.app import app

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _interrupt)
    try:
        app(prog_name="sutler")
    except BadInput as error:
        _fail(error.problems, 2)
    except Failure as error:
        _fail(str(error).split("\n"), 1)
    except OSError as error:
        _fail([str(error)], 1)
    finally:
        remove_upload_folder()


def _interrupt(number: int, frame: object) -> None:
    """The first signal unwinds the command. Later ones must not cut its cleaning up short."""
    for ignored in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ignored, signal.SIG_IGN)
    raise KeyboardInterrupt


def _fail(problems: list[str] | tuple[str, ...], status: int) -> None:
    for problem in problems[:MAX_PROBLEMS]:
        print(f"error: {printable(problem)}", file=sys.stderr)
    if len(problems) > MAX_PROBLEMS:
        print(f"and {len(problems) - MAX_PROBLEMS} more", file=sys.stderr)
    sys.exit(status)
