"""A rule's conditions as people write them: a value, a group's name, a range, or a list of those."""

from collections.abc import Mapping

from sutler.agents.files.spelling import Names, match
from sutler.agents.provider.rules import Intervals, Scale

_BOUNDS = ("min", "max", "above", "below")


def read_condition(raw: object, scale: Scale, groups: Mapping[str, list[str]]) -> Intervals:
    """The intervals that a condition covers, or a ValueError."""
    if isinstance(raw, list):
        return tuple(interval for item in raw for interval in read_condition(item, scale, groups))
    if isinstance(raw, dict):
        return (_read_range(raw, scale),)
    read = scale.attribute.read
    group = Names(groups).find(raw) if isinstance(raw, str) and groups else None
    if group is None:
        try:
            return scale.one_of(read(raw))
        except ValueError:
            if isinstance(raw, str) and scale.attribute.values:
                match(raw, [*scale.attribute.values, *groups])  # raises, and may suggest a group
            raise
    if Names(scale.attribute.values).find(group):
        raise ValueError(f"{group!r} is both a value and a group; rename the group")
    try:
        return scale.one_of(*map(read, groups[group]))
    except ValueError as error:
        raise ValueError(f"in the group {group!r}, {error}") from None


def _read_range(raw: dict[str, object], scale: Scale) -> tuple[float, float]:
    if scale.attribute.kind == "choice":
        raise ValueError("only dates, numbers and quantity take a range; list the values instead")
    if not raw or not raw.keys() <= set(_BOUNDS):
        raise ValueError("a range takes min and max (included), or above and below (excluded)")
    start, end = scale.low, scale.high
    for bound, written in raw.items():
        value = scale.attribute.read(written)
        edge = scale.at_least(value) if bound in ("min", "below") else scale.above(value)
        if bound in ("min", "above"):
            start = max(start, edge)
        else:
            end = min(end, edge)
    if start >= end:
        raise ValueError("the range is empty")
    return start, end
