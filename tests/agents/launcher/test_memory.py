"""A provider that moves between machines, or loses its watermark with its journal."""

import shutil
from contextlib import ExitStack, contextmanager

import pytest

from sutler.agents.launcher.memory import doubts, note_invitation, open_journal, pack_memory
from sutler.agents.runtime.journal import journal_path
from sutler.agents.runtime.watermark import Watermark, watermark_path
from sutler.agents.simulation.network import InMemoryNetwork
from sutler.protocols.codec import Message, encode
from sutler.protocols.control import GiveBack, Issue, Restock, Resume, Undo
from sutler.protocols.resourcing import RESOURCING, Request
from sutler.protocols.tasks import Task
from sutler.server.access import Access
from tests.coalitions import load, write

FILES = {
    "coalition.toml": """
        name = "moves"
        resources = ["pump"]
        [members]
        crew = { role = "seeker", organisation = "red" }
        rival = { role = "seeker", organisation = "blue" }
        yard = { role = "provider", organisation = "green" }
    """,
    "members/crew.toml": 'strategy = "nl+dt"',
    "members/rival.toml": 'strategy = "nl+dt"',
    "members/yard.toml": 'stock = { pump = 10 }\nrules = [{ name = "anything", effect = "permit" }]',
}


class Machines(InMemoryNetwork):
    """Each machine is a state folder. The server is on `base`."""

    def __init__(self, folder):
        coalition, self.files = load(write(folder, base=FILES))
        super().__init__(coalition, {})
        self.folder, self.base = folder, folder / "base"
        Access(self.base).make_folder("server")

    @contextmanager
    def running(self, name, machine="base"):
        with open_journal(self.coalition, self.folder / machine, name) as (journal, watermark):
            self.start(name, self.files[name], journal)
            watermark.recovery = self.cores[name].recovery
            yield self.cores[name]
            journal.commit()
            del self.cores[name]

    def back_up(self):
        shutil.copy(journal_path(self.base, "yard"), self.folder / "backup")

    def restore(self):
        shutil.copy(self.folder / "backup", journal_path(self.base, "yard"))

    def invite(self, *machines):
        """One invitation, unpacked on each of these."""
        for machine in machines:
            pack_memory(self.coalition, self.base, "yard", Access(self.folder / machine))
        note_invitation(self.coalition, self.base, "yard")

    def want(self, seeker, quantity, seconds=10):
        self.seeker(seeker).intake.submit([Task("t", "pump", quantity)])
        self.run(seconds=seconds)
        return quantity - self.seeker(seeker).result("t").shortfall

    def give(self, name, command):
        self.cores[name].commands.execute(command)
        self.run(seconds=10)


@pytest.fixture
def machines(tmp_path):
    """`rival` is online throughout."""
    machines = Machines(tmp_path)
    with machines.running("rival"):
        yield machines


@pytest.mark.parametrize("has_run", [False, True])
@pytest.mark.parametrize("next_machine", ["base", "invited again"])
def test_a_recount_at_an_invited_copy_is_asked_for_wherever_it_runs_next(machines, has_run, next_machine):
    if has_run:
        with machines.running("yard"):
            pass
    machines.invite("laptop")
    with machines.running("yard", "laptop"):
        machines.give("yard", Restock("count", "pump", 3))
    assert "was invited" in doubts(machines.coalition, machines.base)[0]
    if next_machine != "base":
        machines.invite(next_machine)
    with machines.running("crew"), machines.running("yard", next_machine) as yard:
        assert machines.want("rival", 10) == 0 and "a recount" in yard.recovery.record.advice
        machines.give("yard", Restock("count", "pump", 3))
        machines.give("yard", Resume())
        assert machines.want("rival", 10) == 3
    with machines.running("yard", next_machine) as yard:
        assert not yard.recovery.record.cause


def test_a_guest_s_first_start_waits_only_a_moment_for_a_seeker_that_is_away(machines):
    machines.invite("laptop")
    with machines.running("yard", "laptop") as yard:
        assert machines.want("rival", 10, seconds=2.1) == 10 and not yard.recovery.record.notes


def test_nor_does_it_wait_for_a_seeker_that_shows_itself_to_be_at_the_core_level(machines):
    machines.invite("laptop")
    with machines.running("yard", "laptop") as yard:
        machines.run(seconds=0)
        yard.receive("crew@localhost", encode(Message(RESOURCING.name, "d", 0, Request("pump", 4))))
        assert yard.stock.free("pump", "") == 6


@pytest.mark.parametrize("witness", ["holds units", "has only asked"])
def test_an_early_invitation_that_is_unpacked_again_promises_nothing_twice(machines, witness):
    machines.invite("laptop", "spare")
    with ExitStack() as stack:
        stack.enter_context(machines.running("crew"))
        with machines.running("yard", "laptop"):
            if witness == "has only asked":
                machines.want("rival", 1)
                machines.give("rival", GiveBack("t"))
            assert machines.want("crew", 10) == 10
        if witness == "has only asked":
            stack.close()
        with machines.running("yard", "spare"):
            machines.run(seconds=0)
            assert machines.want("rival", 10) == 0


def test_a_peer_s_journal_on_the_same_machine_shows_a_loss_that_took_the_watermark_too(machines):
    with machines.running("crew"), machines.running("yard"):
        machines.want("crew", 10)
    shutil.rmtree(journal_path(machines.base, "yard").parent)
    watermark_path(machines.base, "yard").unlink()
    assert "or its journal was lost" in doubts(machines.coalition, machines.base)[0]
    with machines.running("yard"):
        assert machines.want("rival", 10) == 0


def test_a_loss_travels_in_an_invitation(machines):
    with machines.running("crew"), machines.running("yard"):
        machines.want("crew", 10)
    shutil.rmtree(journal_path(machines.base, "yard").parent)
    machines.invite("laptop")
    with machines.running("yard", "laptop"):
        assert machines.want("rival", 10) == 0


def test_a_count_that_a_kill_kept_from_the_watermark_reaches_it_at_the_next_start(machines, monkeypatch):
    with machines.running("crew"):
        with machines.running("yard"):
            machines.want("crew", 1)
        machines.back_up()
        with monkeypatch.context() as killed:
            killed.setattr(Watermark, "update", lambda watermark: None)
            with machines.running("yard"):
                machines.give("yard", Restock("count", "pump", 3))
        with machines.running("yard"):
            machines.run(seconds=10)
        machines.restore()
        with machines.running("yard") as yard:
            assert machines.want("rival", 9) == 0
            assert "a recount" in yard.recovery.record.advice


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("restored_again", [False, True])
def test_goods_that_a_count_allowed_for_stay_off_it_when_their_seeker_returns(
    machines, order, restored_again
):
    with machines.running("yard"):
        pass
    machines.back_up()
    with machines.running("crew"), machines.running("yard"):
        machines.want("crew", 3)
        machines.give("yard", Issue(1))
    machines.restore()
    with machines.running("yard"):
        machines.run(seconds=10)
        for command in (Restock("count", "pump", 7), Resume())[::order]:
            machines.give("yard", command)
    if restored_again:
        machines.back_up()
        with machines.running("yard"):
            machines.run(seconds=10)
        machines.restore()
    with machines.running("yard") as yard, machines.running("crew"):
        machines.run(seconds=60)
        assert (yard.stock.level("pump").on_hand, yard.stock.bookings[1].issued) == (7, 3)


@pytest.mark.parametrize("change", ["heard", "unheard", "undone"])
def test_a_lost_hand_over_needs_a_count_unless_its_seeker_can_restore_it(machines, change):
    with machines.running("crew"), machines.running("yard"):
        machines.want("crew", 6)
        if change == "undone":
            machines.give("yard", Issue(1))
    machines.back_up()
    with machines.running("yard"), ExitStack() as online:
        if change != "unheard":
            online.enter_context(machines.running("crew"))
        machines.give("yard", Undo(2) if change == "undone" else Issue(1))
    machines.restore()
    with machines.running("crew"), machines.running("yard") as yard:
        machines.run(seconds=60)
        assert ("a recount" in yard.recovery.record.advice) == (change != "heard")


def test_a_backup_that_lacks_no_count_needs_no_person(machines):
    with machines.running("crew"):
        with machines.running("yard"):
            machines.give("yard", Restock("add", "pump", 1))
        machines.back_up()
        with machines.running("yard"):
            machines.run(seconds=10)
        machines.restore()
        with machines.running("yard"):
            assert machines.want("rival", 11) == 11
