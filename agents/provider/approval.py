"""The question that a provider puts to its owner when a rule says `ask`."""

from sutler.agents.coalition.public import Coalition
from sutler.agents.provider.allocation import Assessment
from sutler.agents.provider.records import RequestRecord
from sutler.agents.runtime.consulting import IN_TIME
from sutler.agents.runtime.delivery.dialogue import Dialogue
from sutler.agents.runtime.narration import spell_facts
from sutler.protocols.consult import Consult
from sutler.protocols.moves import MAX_TEXT


def approval_question(coalition: Coalition, dialogue: Dialogue[RequestRecord], found: Assessment) -> Consult:
    record, verdict = dialogue.note, found.verdict
    facts = spell_facts({**record.facts, "until": record.until.isoformat()} if record.until else record.facts)
    text = (
        f"{coalition.by_address.get(dialogue.peer, dialogue.peer)} ({record.organisation}) asks for "
        f"{record.quantity} {record.resource}{f' ({facts})' if facts else ''}. "
        f"{verdict.reason or 'Our policy leaves this to you.'} Do you approve?"
    )
    value = max((rule.value for rule in verdict.rules), default=100.0)
    return Consult(text[:MAX_TEXT], ["yes", "no"], value, IN_TIME * coalition.timeouts.wait, required=True)
