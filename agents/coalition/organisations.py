"""Keys of a private file that name organisations, such as `share_with`."""

from sutler.agents.coalition.private import PrivateFile
from sutler.agents.files.spelling import fold


def read_organisations(
    private: PrivateFile, key: str, written: str | list[str] | None, own: str
) -> frozenset[str]:
    """One organisation, a list of them, or "coalition" for all. By default, our `own`."""
    known = private.coalition.organisations
    if written is None:
        return frozenset([own])
    if isinstance(written, list):
        return frozenset(private.name([key], text, known) for text in written)
    if fold(written) == "coalition":
        return frozenset(known)
    return frozenset([private.name([key], written, ["coalition", *known])])
