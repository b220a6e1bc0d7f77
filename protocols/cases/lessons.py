"""Cases for a seeker that speaks `sutler.lessons/1`. The kit plays a peer."""

from collections.abc import Iterator
from typing import Any

from sutler.protocols.cases.script import ABSENT, Case, Known, Part, Quiet, Raw, Shows, Step, Talk, case
from sutler.protocols.lessons import LESSONS

source = Talk("the agent's lessons", LESSONS, "peer")
learner = Talk("the kit's lessons", LESSONS, "peer", agent_opens=True)

FIRST, LATEST = Known("first"), Known("latest")
EPOCH, NEWER = Known("epoch"), Known("newer epoch")
LESSON = {"provider": "kit-depot", "resource": "fuel", "quantity": 987654, "ending": "refuse"}
"""The only one that the kit gives, so it shows if it is passed on."""

PROBE = case("E1", "it speaks lessons", source.kit("ask-lessons", start=0), Shows(source, "move", "lessons"))


def ask(start: Any, /, **fields: Any) -> list[Step]:
    return [source.kit("ask-lessons", start=start), source.agent("lessons", **fields)]


def give(start: int, end: int, epoch: Known = EPOCH, first: int = 0, **changes: Any) -> Step:
    """The kit always has more, so the agent must ask for it, and so shows where it stands."""
    lessons = [{**LESSON, **changes}]
    return learner.kit("lessons", epoch=epoch, first=first, start=start, end=end, latest=99, lessons=lessons)


def stands_at(start: int) -> Step:
    return learner.agent("ask-lessons", start=start)


def _case(requirement: str, title: str, *steps: Step | list[Step]) -> Case:
    return case(requirement, f"lessons: {title}", *steps, feature="lessons")


def _cases() -> Iterator[Case]:
    yield _case("E1", "from the beginning", ask(0, start=FIRST))
    yield _case("E2", "from beyond the end", ask(10**9, start=LATEST, end=LATEST, lessons=[]))
    bare = source.kit("ask-lessons", start=0, dialogue=ABSENT, n=ABSENT)
    yield _case("W13", "no dialogue and no n", bare, source.agent("lessons"))
    others: dict[Part, str] = {"outsider": "another seeker", "member": "a provider", "stranger": "a stranger"}
    for part, who in others.items():
        other = Talk(f"{part}'s", LESSONS, part)
        yield _case("E3", f"asked for by {who}", other.kit("ask-lessons", start=0), Quiet(other))
    yield _case("E3", "a peer's are not passed on", give(0, 1), stands_at(1), ask(0))
    yield _case("E5", "a repeat and a gap", give(0, 2), give(0, 2), give(5, 7), give(2, 3), stands_at(3))
    yield _case("E5", "the oldest are gone", give(8, 9, first=8), stands_at(9))
    yield _case("E6", "another epoch", give(0, 6), give(0, 4, NEWER), stands_at(4))
    yield _case(
        "E7",
        "malformed messages and unknown names",
        source.kit("ask-lessons", start="zero"),
        Raw(source, "[" * 20_000),
        give(0, 2, quantity=0),
        give(0, 5, provider="no such provider", facts={"place": "moon"}),
        stands_at(5),
    )


CASES = list(_cases())
