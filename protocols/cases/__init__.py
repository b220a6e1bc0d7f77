"""The conformance kit's cases: dialogues written as data, each citing a numbered requirement."""

from sutler.protocols.cases import coordinator, provider, seeker

CASES = {"provider": provider.CASES, "seeker": seeker.CASES, "coordinator": coordinator.CASES}
"""By the role under test, in the order in which they run."""
