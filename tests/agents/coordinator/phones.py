"""A coordinator in memory, with an asker of the test's own and people whose clients the test plays."""

from sutler.agents.runtime.chat.events import Arrived, Line, Said
from sutler.agents.runtime.consulting import ConsultOpener
from sutler.agents.runtime.core import Core
from sutler.protocols.consult import Consult, Reply
from tests.stage import Stage

OLGA = "members/olga.toml"
OWNER, DEPUTY = "olga-phone", "visitor"
YES, NO = Reply("yes"), Reply("no")
WITH_DEPUTY = {OLGA: ("serves", f'deputies = ["{DEPUTY}@localhost"]\nserves')}


class Asker(Core):
    """Stands in for a provider."""

    def __init__(self, context):
        super().__init__(context, None)
        self.answers, self.late = [], []
        self.consulter = ConsultOpener(
            context, lambda *answer: self.answers.append(answer), lambda *answer: self.late.append(answer)
        )
        self.start()

    def routes(self):
        return {self.consulter: ["olga"]}

    def apply_config(self):
        pass

    def ask(
        self, about, text="May I?", options=("yes", "no"), value=100, deadline=600, required=True, **fields
    ):
        consult = Consult(text, list(options), value, deadline, required, **fields)
        return self.consulter.ask("olga", consult, about)


class Phones(Stage):
    def __init__(self, folder, changes=()):
        super().__init__(folder, "olga", "piet", "yard", changes=changes)
        self.restart_asker()

    def restart_asker(self):
        context = self.cores["yard"].context
        context.timers.clear()
        self.asker = self.cores["yard"] = Asker(context)
        self.asker.set_online(True)

    def consult(self, about="a", **fields):
        id = self.asker.ask(about, **fields)
        self.run(seconds=0)
        return id

    def do(self, event, person=OWNER):
        self.cores["olga"].contacts.receive(f"{person}@localhost/phone", f"{person}@localhost", event)
        self.cores["olga"].context.timers.fire(self.now)
        self.run(seconds=0)

    def write(self, text, person=OWNER, **fields):
        """The coordinator's reply."""
        self.take(person)
        self.do(Said(text, **fields), person)
        return " ".join(self.take(person))

    def read(self, person=OWNER):
        """Take a person's lines, and send their receipts."""
        self.run(seconds=0)
        lines = [line for line in self.take(person) if isinstance(line, Line)]
        for line in lines:
            self.do(Arrived(line.id), person)
        return lines
