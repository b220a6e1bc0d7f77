"""A coalition's own words for yes and no."""

from msgspec import Struct

from sutler.agents.files.spelling import fold
from sutler.protocols.tasks import Name


class Words(Struct, frozen=True, forbid_unknown_fields=True):
    """They count besides the English ones, and before them."""

    yes: tuple[Name, ...] = ()
    no: tuple[Name, ...] = ()

    def __post_init__(self) -> None:
        if both := {"yes", *map(fold, self.yes)} & {"no", *map(fold, self.no)}:
            raise ValueError(f"{min(both)!r} can't mean both yes and no")
