"""Two seekers, with two versions of a protocol that reuses a name of resourcing's, and either may open."""

from sutler.agents.runtime.delivery.dialogue import dialogue_schema
from sutler.agents.runtime.delivery.opener import Opener
from sutler.agents.runtime.delivery.responder import Responder
from sutler.protocols.moves import Move
from sutler.protocols.table import NEW, Protocol
from tests.stage import Stage


class Request(Move, frozen=True):
    performative = "request"
    word: str


class Grant(Move, frozen=True):
    performative = "agree"
    echo: str


ECHOES = [Protocol(f"test.echo/{version}", {NEW: {Request: {Grant: "echoed"}}}) for version in (1, 2)]


class Asker(Opener):
    def replied(self, dialogue, reply):
        pass

    def abandoned(self, dialogue, fault):
        raise AssertionError(fault)


class Echo(Responder):
    lapse_seconds = lapsed = None

    def respond(self, dialogue, move):
        return Grant(f"{self.context.name} {self.protocol.name} {move.word}")


def test_peer_protocol_version_and_direction_each_pick_the_endpoint(tmp_path):
    stage, asked = Stage(tmp_path, "crew", "rival"), []
    for name, other in (("crew", "rival"), ("rival", "crew")):
        core, peer = stage.cores[name], f"{other}@localhost"
        for number, protocol in enumerate(ECHOES):
            schema = dialogue_schema(f"asked_{number}", protocol, str)
            asker = Asker(core.context, schema)
            core.router.add(asker, [peer])
            core.router.add(
                Echo(core.context, dialogue_schema(f"heard_{number}", protocol, str), str), [peer]
            )
            asker.begin(peer, Request(name), "")
            asked.append((core.context.journal, schema, f"{other} {protocol.name} {name}"))
    stage.run(seconds=60)
    for journal, schema, echo in asked:
        [stored] = journal.records(schema)
        assert (stored.protocol, stored.state) == (schema.protocol.name, "echoed")
        assert stored.turns[0].reply == Grant(echo)
