"""Real cores in memory, with the test speaking for everyone else."""

import json
from collections import defaultdict

from sutler.agents.simulation.network import InMemoryNetwork
from tests.coalitions import load, write

RESOURCING, CONSULT, SHARING, CONTROL = (
    f"sutler.{name}/1" for name in ("resourcing", "consult", "sharing", "control")
)
REPAIR = {"purpose": "repair", "place": "dike"}


class Stage(InMemoryNetwork):
    def __init__(self, folder, *names, changes=()):
        self.mail = defaultdict(list)
        super().__init__(*load(write(folder, changes), *names), now=1_800_000_000.0)

    def deliver(self, letter):
        name = letter[1].partition("@")[0]
        if name in self.cores and "/" not in letter[1]:
            super().deliver(letter)
        else:
            self.mail[name].append(letter[2])

    def send(self, sender, recipient, body):
        """What the sender has received by the time all is quiet."""
        text = body if isinstance(body, str) else json.dumps(body)
        self.in_transit.append((f"{sender}@localhost/test", f"{recipient}@localhost", text))
        self.run(seconds=0)
        return self.take(sender)

    def take(self, name):
        return [json.loads(body) if body.startswith("{") else body for body in self.mail.pop(name, [])]

    def ask(self, sender, recipient, dialogue, n, move, protocol=RESOURCING, **fields):
        """The last reply's own fields, or None."""
        replies = self.send(
            sender, recipient, dict(protocol=protocol, dialogue=dialogue, n=n, move=move, **fields)
        )
        return own_fields(replies[-1]) if replies else None

    def request(self, dialogue, resource, quantity=1, facts=REPAIR, sender="crew", provider="yard"):
        return self.ask(
            sender, provider, dialogue, 0, "request", resource=resource, quantity=quantity, facts=facts
        )

    def command(self, name, move, **fields):
        return self.ask(name, name, self.cores[name].context.new_id(), 0, move, CONTROL, **fields)

    def restart(self, name, forget=False):
        """Start the member again from its committed journal, and from its files as they are now."""
        journal = self.cores[name].context.journal
        journal.commit()
        self.coalition, files = load(self.coalition.folder, name)
        self.start(
            name, files[name], journal.in_memory() if forget else type(journal)(journal.connection, name)
        )

    def edit(self, name, changes):
        self.coalition, files = load(write(self.coalition.folder, changes), name)
        self.cores[name].configure(self.coalition, files[name])

    def free(self, resource, slot="", provider="yard"):
        return self.cores[provider].responder.stock.free(resource, slot)

    def result(self, task, seeker="crew"):
        return self.seeker(seeker).result(task)


def own_fields(message):
    return {key: value for key, value in message.items() if key not in ("protocol", "dialogue", "n")}
