"""Reading a file of bounded size, with every way to fail put into words."""

from pathlib import Path

from sutler.protocols.errors import BadInput

MEGABYTE = 2**20
MAX_PROBLEMS = 100


def read_bytes(path: Path, limit: int) -> bytes:
    """The file's content, or BadInput if it can't be read or holds more than `limit` bytes."""
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except FileNotFoundError:
        raise BadInput(f"{path}: there is no such file") from None
    except OSError as error:
        raise BadInput(f"{path}: can't be read: {error.strerror}") from None
    except ValueError:
        raise BadInput(f"{str(path)!r} is not a possible file name") from None
    if len(content) > limit:
        raise BadInput(f"{path}: the file is larger than the limit of {limit // MEGABYTE} MB")
    return content


def decode(content: bytes, path: Path, unit: str, fix: str) -> str:
    """UTF-8 text with plain line ends, or BadInput that names the `unit` (row or line) and the fix."""
    content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    try:
        # A NUL is valid UTF-8 but never part of a text file, so it is made to fail as well.
        return content.replace(b"\0", b"\xff").decode("utf-8-sig")
    except UnicodeDecodeError as error:
        number = error.object.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{path}, {unit} {number}: this is not UTF-8 text; {fix}") from None


def capped(problems: list[str], source: str) -> list[str]:
    """As many of a file's problems as a person will read."""
    if len(problems) <= MAX_PROBLEMS:
        return problems
    return [*problems[:MAX_PROBLEMS], f"{source}: only the first {MAX_PROBLEMS} problems are shown"]
