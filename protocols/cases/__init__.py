"""The conformance kit's cases: dialogues written as data, each citing a numbered requirement."""

from sutler.protocols.cases import (
    coordinator,
    full_provider,
    full_queue,
    full_seeker,
    lessons,
    provider,
    provider_fixture,
    seeker,
)
from sutler.protocols.cases.script import Case, Feature, Generate, case

RUNS = 48
"""Generated runs at the core level. A sixth as many follow at the full level."""

PROBES: dict[tuple[str, Feature], Case] = {
    ("provider", "full"): full_provider.PROBE,
    ("seeker", "full"): full_seeker.PROBE,
    ("seeker", "lessons"): lessons.PROBE,
}
"""By role and feature, the case that an agent passes if it speaks the feature."""


def cases_for(role: str, seed: int = 0, runs: int = RUNS) -> list[Case]:
    """In the order in which they run. Core cases come first, so no fault in a feature can spoil them."""
    if role == "coordinator":
        return coordinator.CASES
    requirement = "R1" if role == "provider" else "K3"
    core = [
        case(requirement, f"generated run, seed {each}", Generate(each), fixture=True)
        for each in range(seed, seed + runs)
    ]
    full = [
        case("B1", f"generated run at the full level, seed {each}", Generate(each), feature="full")
        for each in range(seed, seed + runs)[: (runs + 5) // 6]
    ]
    if role == "provider":
        return [
            *provider.CASES,
            *provider_fixture.CASES,
            *core,
            *full_provider.CASES,
            *full_queue.CASES,
            *full,
            provider_fixture.FLOOD,
        ]
    return [*seeker.CASES, *core, *lessons.CASES, *full_seeker.CASES, *full]
