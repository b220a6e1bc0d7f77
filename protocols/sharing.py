"""`sutler.sharing/1`: coordinators pass on their own observations. Nothing is acknowledged."""

from typing import Annotated, Literal, get_args

from msgspec import Meta

from sutler.protocols.moves import Count, Move
from sutler.protocols.table import Protocol

MAX_VALUES = 1000
MAX_OBSERVATION = 1e12

Series = Literal["interruption-cost", "communication"]
SERIES: tuple[Series, ...] = get_args(Series)
Observation = Annotated[float, Meta(ge=0, le=MAX_OBSERVATION)]


class CatchUp(Move, frozen=True):
    """Asks for a peer's values from index `start`, and follows the series for a while."""

    performative = "request"
    series: Series
    start: Count


class Observations(Move, frozen=True):
    """Values from index `start`. `first` is the oldest index kept.

    `epoch` is when the journal was made, in Unix time.
    """

    performative = "inform"
    series: Series
    epoch: float
    first: Count
    start: Count
    values: Annotated[list[Observation], Meta(max_length=MAX_VALUES)]


SHARING = Protocol("sutler.sharing/1", notices=(CatchUp, Observations))
