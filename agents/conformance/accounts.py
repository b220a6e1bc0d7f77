"""Which accounts could play each part, and which requests are safe to make.

The agent's private file, if it is at hand, only says whom to speak as and what not to ask. No verdict
rests on it, except in the fixture.
"""

from collections.abc import Callable, Collection

from msgspec.structs import replace

from sutler.agents.coalition.public import Coalition, load_coalition
from sutler.agents.conformance.fixture import FOLDER, VOICE, is_fixture
from sutler.agents.launcher.roles import load_config
from sutler.agents.provider.policy import Policy
from sutler.protocols.cases.script import Part
from sutler.protocols.tasks import Facts

Risk = Callable[[str, Facts], bool]
"""Whether a request for this resource, with these facts, might be put to a person."""


def candidates(coalition: Coalition, name: str) -> dict[Part, list[str]]:
    """For each part that the agent's role calls for, the accounts that fit it, best first."""
    fixture, role = is_fixture(coalition, name), coalition.members[name].role

    def members(*roles: str, among: Collection[str] = coalition.organisations) -> list[str]:
        return [
            other
            for other, member in coalition.members.items()
            if other != name and member.role in roles and member.organisation in among
            if other.startswith(VOICE) or not fixture
        ]

    parts: dict[Part, list[str]]
    if role == "provider":
        parts = {"member": members("seeker"), "misfit": members("provider", "coordinator")}
        parts["peer"] = members("coordinator") if fixture else []
    elif role == "seeker":
        parts = {"member": members("provider")}
        if fixture:
            parts |= {
                "peer": members("seeker", among=["guest"]),
                "outsider": members("seeker", among=["away"]),
            }
    elif coalition.member_path(name).exists():
        file, everyone = load_config(coalition, name), set(coalition.organisations)
        parts = {
            "member": members("seeker", "provider", among=file.serves),
            "misfit": members("seeker", "provider", among=everyone - file.serves),
            "peer": members("coordinator", among=file.share_with),
            "outsider": members("coordinator", among=everyone - file.share_with),
        }
    else:
        own = [coalition.members[name].organisation]
        parts = {
            "member": members("seeker", "provider", among=own),
            "peer": members("coordinator", among=own),
        }
    if role != "coordinator":
        parts["rival"] = parts["member"]
        if role == "provider" and fixture:
            parts["colleague"] = members("seeker", among=["guest"])
    elif fixture:
        parts["owner"] = ["owner"]
    parts["stranger"] = strangers(coalition, name)
    return parts


def strangers(coalition: Coalition, name: str) -> list[str]:
    """A coordinator's owner is no stranger to it, so without its file no account is sure to be one."""
    accounts = list(coalition.accounts)
    if coalition.members[name].role != "coordinator":
        return accounts
    if not coalition.member_path(name).exists():
        return []
    owner = load_config(coalition, name).owner
    return [account for account in accounts if coalition.address(account) != owner]


def approvals(coalition: Coalition, provider: str, seeker: str) -> Risk | None:
    """What the provider's file may put to its owner, whatever the quantity. None without the file."""
    if not coalition.member_path(provider).exists():
        return (
            approvals(load_coalition(FOLDER), provider, seeker) if is_fixture(coalition, provider) else None
        )
    asks = [
        replace(rule, conditions={key: spans for key, spans in rule.conditions.items() if key != "quantity"})
        for rule in load_config(coalition, provider).policy.rules
        if rule.effect == "ask"
    ]
    policy, organisation = Policy(coalition, asks, {}), coalition.members[seeker].organisation
    return lambda resource, facts: bool(policy.candidates(organisation, resource, 1, facts))
