"""A request put to a policy by its own author, on the command line or as a test case."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from sutler.agents.coalition.public import Coalition
from sutler.agents.files.spelling import match
from sutler.agents.provider.policy import Policy, Verdict
from sutler.agents.provider.rules import scales
from sutler.protocols.tasks import Facts

_DECISIONS = {"permit": "permit", "forbid": "forbid", "ask": "ask the owner", None: "undecided"}


class SampleRequest(Struct, frozen=True):
    organisation: str | None
    """None tries every organisation that has a seeker."""
    resource: str
    quantity: int
    facts: Facts


class PolicyTest(Struct, frozen=True):
    name: str
    sample: SampleRequest
    expect: str
    """An effect, or "question" if the facts shouldn't be enough."""


def read_sample(coalition: Coalition, given: Iterable[tuple[str, object]]) -> SampleRequest:
    """Raises ValueError."""
    known = scales(coalition)
    facts: Facts = {}
    for text, raw in given:
        key = match(text, known)
        try:
            if key in facts:
                raise ValueError("it is given twice")
            facts[key] = known[key].attribute.read(raw)
        except ValueError as error:
            raise ValueError(f"{key}: {error}") from None
    if "resource" not in facts:
        raise ValueError("say which resource is asked for")
    quantity = float(facts.pop("quantity", 1))
    if quantity < 1 or not quantity.is_integer():
        raise ValueError("quantity: must be a whole number, 1 or more")
    organisation = facts.pop("organisation", None)
    return SampleRequest(
        None if organisation is None else str(organisation), str(facts.pop("resource")), int(quantity), facts
    )


def verdicts(coalition: Coalition, policy: Policy, sample: SampleRequest) -> dict[str, Verdict]:
    """By organisation."""
    seeking = [coalition.members[name].organisation for name in coalition.named("seeker")]
    organisations = [sample.organisation] if sample.organisation else seeking or coalition.organisations
    return {
        name: policy.judge(name, sample.resource, sample.quantity, sample.facts) for name in organisations
    }


def explain_verdicts(
    coalition: Coalition, policy: Policy, sample: SampleRequest, per: str | None
) -> Iterator[str]:
    """The verdicts in words: a line for each decision, with indented lines for what lies behind it.

    `per` is the attribute by which the resource is lent.
    """
    alike: dict[tuple[str, ...], list[str]] = {}
    for organisation, verdict in verdicts(coalition, policy, sample).items():
        request = (organisation, sample.resource, sample.quantity, sample.facts)
        rules = verdict.rules or policy.candidates(*request)
        lines = [_DECISIONS[verdict.effect]]
        lines += (
            f"  {'rule' if verdict.rules else 'may apply'}: {rule.name} ({rule.effect})" for rule in rules
        )
        if not rules:
            lines.append("  no rule permits it")
        if verdict.reason:
            lines.append(f"  reason: {verdict.reason}")
        asked = {
            *policy.open_questions(*request),
            per if verdict.effect != "forbid" else None,
        } - sample.facts.keys()
        if questions := [name for name in coalition.attributes if name in asked]:
            lines.append(f"  would still ask, as far as needed: {', '.join(questions)}")
        alike.setdefault(tuple(lines), []).append(organisation)
    for (decision, *behind), organisations in alike.items():
        yield f"{sample.quantity} {sample.resource} for {', '.join(organisations)}: {decision}"
        yield from behind
