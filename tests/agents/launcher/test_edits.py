"""Edits to the coalition, set against journals on disk."""

import shutil
from contextlib import ExitStack, contextmanager
from itertools import permutations

import pytest

from sutler.agents.coalition.public import load_coalition
from sutler.agents.files.plans import Plan
from sutler.agents.launcher.check import check, pending_changes
from sutler.agents.launcher.memory import RestartNeeded, edit_problems, open_journal, take_up_names
from sutler.agents.runtime.journal import Journal, journal_path
from sutler.agents.seeker.config import load_own_plan
from sutler.agents.simulation.network import InMemoryNetwork
from sutler.protocols.control import GiveBack, Issue, Restock, Return
from sutler.protocols.errors import BadInput
from sutler.protocols.tasks import Task
from tests.coalitions import load, write

FILES = {
    "coalition.toml": """
        name = "edits"
        resources = ["boat", "pump"]
        [attributes]
        day = ["mon", "tue"]
        [members]
        crew = { role = "seeker", organisation = "red" }
        yard = { role = "provider", organisation = "green" }
    """,
    "members/crew.toml": 'strategy = "nl+dt"',
    "members/yard.toml": """
        stock = { boat = { quantity = 1, per = "day" }, pump = 50 }
        rules = [{ name = "a share", effect = "permit", quantity = { max = 10 } }]
    """,
}


@contextmanager
def running(folder):
    coalition, files = load(folder)
    network = InMemoryNetwork(coalition, {})
    with ExitStack() as stack:
        for name, config in files.items():
            journal, watermark = stack.enter_context(open_journal(coalition, folder / "state", name))
            network.start(name, config, journal)
            watermark.recovery = network.cores[name].recovery
        yield network
        for core in network.cores.values():
            core.context.journal.commit()


@pytest.fixture
def folder(tmp_path):
    return with_bookings(tmp_path)


def with_bookings(tmp_path):
    with running(write(tmp_path, base=FILES)) as network:
        tasks = [Task("b", "boat", facts={"day": "mon"}), Task("p", "pump", 10), Task("more", "pump", 4)]
        network.resource("crew", tasks)
    return tmp_path


def edit(folder, old, new, top="", renamed=""):
    for path in folder.rglob("*.toml"):
        text = path.read_text().replace(old, new) if old else path.read_text()
        path.unlink()
        if path.name == "coalition.toml":
            text = f"{top}\n{text}\n[renamed]\n{renamed}"
        path.with_stem(new if path.stem == old else path.stem).write_text(text)


RENAMES = [
    ("mon", "monday", 'values.day = { mon = "monday" }'),
    ("red", "crimson", 'organisations = { red = "crimson" }'),
    ("pump", "siphon", 'resources = { pump = "siphon" }'),
    ("yard", "depot", 'members = { yard = "depot" }'),
    ("crew", "team", 'members = { crew = "squad", squad = "team" }'),
]


@pytest.mark.parametrize(("old", "new"), [rename[:2] for rename in RENAMES])
def test_a_name_that_bookings_use_may_not_simply_vanish(folder, old, new):
    edit(folder, old, new)
    problems = edit_problems(load_coalition(folder), folder / "state")
    assert problems and all(old in problem and "[renamed]" in problem for problem in problems)
    with pytest.raises(BadInput, match=old), running(folder):
        pass


@pytest.mark.parametrize(("old", "new"), [rename[:2] for rename in RENAMES])
def test_it_may_be_retired(folder, old, new):
    edit(folder, old, new, top=f'retired = ["{old}"]')
    assert not edit_problems(load_coalition(folder), folder / "state")
    with running(folder) as network:
        network.run(seconds=60)


@pytest.mark.parametrize(
    ("old", "new", "renamed"),
    [*RENAMES, ("pump", "Pump", ""), ("mon", "Mon", ""), ("", "relief.example", "")],
)
def test_bookings_caps_and_queues_follow_a_new_name(folder, old, new, renamed):
    edit(folder, old, new, top="" if old else f'domain = "{new}"', renamed=renamed)
    crew, yard, pump, monday = (new if name == old else name for name in ("crew", "yard", "pump", "mon"))
    assert not edit_problems(load_coalition(folder), folder / "state")
    with running(folder) as network:
        seeker = network.seeker(crew)
        network.resource(crew, [Task("b2", "boat", facts={"day": monday}), Task("p2", pump, 6)])
        assert [seeker.result(id).shortfall for id in ("b", "p", "more", "b2", "p2")] == [0, 0, 4, 1, 6]
        assert not any(core.recovery.record.notes for core in network.cores.values())
    with running(folder) as network:
        seeker = network.seeker(crew)
        for id in "bp":
            seeker.commands.execute(GiveBack(id))
        network.run(seconds=10)
        assert [seeker.result(id).outcome for id in ("more", "b2", "p2")] == ["granted"] * 3
        assert network.cores[yard].stock.free(pump, "") == 40


@pytest.mark.parametrize(
    ("listed", "renamed", "names"),
    [
        ('"mon", ', 'values.day = { mon = "tue" }', "mon and tue"),
        (', "pump"', 'resources = { pump = "boat" }', "boat and pump"),
    ],
)
def test_two_names_that_each_have_records_can_t_become_one(folder, listed, renamed, names):
    with running(folder) as network:
        network.resource("crew", [Task("b2", "boat", facts={"day": "tue"})])
    edit(folder, listed, "", renamed=renamed)
    edit_stock = folder / "members/yard.toml"
    edit_stock.write_text(edit_stock.read_text().replace(", pump = 50", ""))
    assert any(names in problem for problem in edit_problems(load_coalition(folder), folder / "state"))
    with pytest.raises(BadInput, match=names), running(folder):
        pass


def test_a_rename_in_two_saves_resets_no_count(folder):
    with running(folder) as network:
        for task in ("p", "more"):
            for booking in network.seeker("crew").result(task).bookings:
                network.cores["yard"].commands.execute(Issue(booking.booking))
        network.run(seconds=5)
    path = folder / "coalition.toml"
    path.write_text(path.read_text().replace('"pump"', '"pump", "siphon"'))
    with running(folder):
        pass
    path.write_text(path.read_text().replace('"pump", ', ""))
    (problem,) = edit_problems(load_coalition(folder), folder / "state")
    assert "40 on hand" in problem


def test_a_copy_of_the_whole_folder_may_be_a_backup_but_new_modes_mean_nothing(folder, tmp_path_factory):
    copy = shutil.copytree(folder, tmp_path_factory.mktemp("backup") / "copy")
    for path in folder.rglob("*"):
        path.chmod(0o700)
    for place in (folder, copy):
        with running(place) as network:
            assert network.cores["yard"].allocator.suspended == (place == copy)
            network.run(seconds=5)
            assert not network.cores["yard"].allocator.suspended


def test_a_running_agent_starts_again_for_a_new_name_and_refuses_a_lost_one(folder):
    with running(folder) as network:
        journal, text = network.cores["yard"].context.journal, (folder / "coalition.toml").read_text()
        for new, error in (("Pump", RestartNeeded), ("siphon", BadInput)):
            (folder / "coalition.toml").write_text(text.replace("pump", new))
            with pytest.raises(error):
                take_up_names(load_coalition(folder), "yard", journal)


def test_a_member_may_be_removed_though_check_names_what_that_strands(folder):
    edit(folder, "yard =", "# yard =")
    (problem,) = edit_problems(load_coalition(folder), folder / "state")
    assert "task b (1 boat), task p (10 pump)" in problem
    with running(folder):
        pass


@pytest.mark.parametrize(
    ("renamed", "cause"),
    [
        ('resources = { ship = "bote" }', "did you mean 'boat'"),
        ('resources = { pump = "boat" }', "pump is still in use"),
        ('members = { a = "b", b = "a" }', "'b' is unknown"),
        ('values.dya = { a = "mon" }', "did you mean 'day'"),
    ],
)
def test_a_mistake_in_renamed_is_named(tmp_path, renamed, cause):
    edit(write(tmp_path, base=FILES), "", "", renamed=renamed)
    with pytest.raises(BadInput, match=cause):
        load_coalition(tmp_path)


def refusals(folder):
    """What `check` says, and by member what an agent that starts says."""
    coalition, state, said = load_coalition(folder), folder / "state", {}
    problems = "\n".join(edit_problems(coalition, state))
    for name in coalition.members:
        try:
            with open_journal(coalition, state, name):
                pass
        except BadInput as error:
            said[name] = str(error)
    return problems, said


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize("counted", [False, True])
def test_a_provider_with_only_a_recount_may_not_simply_change_its_name(tmp_path, counted):
    with running(write(tmp_path, base=FILES)) as network:
        if counted:
            network.cores["yard"].commands.execute(Restock("count", "pump", 10))
    edit(tmp_path, "yard", "depot")
    problems, said = refusals(tmp_path)
    assert ("yard, which has a count of pump" in problems) == counted
    assert said == ({"depot": problems} if counted else {})


def test_nor_may_a_seeker_whose_goods_were_all_handed_over(tmp_path):
    with running(write(tmp_path, base=FILES)) as network:
        network.resource("crew", [Task("p", "pump", 10)])
        network.cores["yard"].commands.execute(Issue(1))
        network.run(seconds=5)
    edit(tmp_path, "crew", "team")
    problems, said = refusals(tmp_path)
    assert "team is new, and crew" in said["team"] and "booking 1 (10 pump)" in said["yard"]
    assert all(refusal in problems for refusal in said.values())


@pytest.mark.parametrize(
    ("old", "new", "cause", "task"),
    [
        ("pump", "siphon", "pump is gone", "task p (10 pump)"),
        ("mon", "monday", "mon is gone", "task b (1 boat)"),
        ('["mon", "tue"]', '{ type = "date" }', "day is now a date", "task b (1 boat)"),
    ],
)
def test_both_sides_of_a_booking_refuse_to_lose_a_name_that_it_uses(folder, old, new, cause, task):
    edit(folder, old, new)
    problems, said = refusals(folder)
    assert cause in said["yard"] and cause in said["crew"] and task in said["crew"]
    assert all(refusal in problems for refusal in said.values())


def test_a_seeker_keeps_its_bookings_until_a_late_renamed_comes(folder):
    plan, rows = folder / "plan.csv", "id,resource,quantity,day\nb,boat,1,mon\np,pump,10,\n"
    plan.write_text(rows)
    (folder / "members/crew.toml").write_text('strategy = "nl+dt"\nplan = "plan.csv"')

    def follow_plan(network):
        seeker = network.seeker("crew")
        seeker.follow_plan(load_own_plan(seeker.context.coalition, seeker.config))
        network.run(seconds=10)
        return [booking.booking for id in "bp" for booking in seeker.result(id).bookings]

    with running(folder) as network:
        booked = follow_plan(network)
        edit(folder, "mon", "monday")
        plan.write_text(rows.replace("mon", "monday"))
        with pytest.raises(BadInput, match="mon is gone"):
            take_up_names(load_coalition(folder), "crew", network.seeker("crew").context.journal)
        assert follow_plan(network) == booked
    replace_in(folder / "coalition.toml", "[renamed]", '[renamed]\nvalues.day = { mon = "monday" }')
    coalition = load_coalition(folder)
    assert pending_changes(coalition, check(coalition).files, folder / "state") == {"crew": []}
    with running(folder) as network:
        assert follow_plan(network) == booked and len(booked) == 2


@pytest.mark.parametrize("ending", ["handed over", "released"])
def test_a_new_name_does_not_book_a_finished_row_again(tmp_path, ending):
    with running(write(tmp_path, base=FILES)) as network:
        network.seeker("crew").follow_plan(Plan([Task("t", "pump", facts={"day": "mon"})]))
        network.run(seconds=5)
        name, command = ("crew", GiveBack("t")) if ending == "released" else ("yard", Issue(1))
        network.cores[name].commands.execute(command)
        network.run(seconds=5)
    edit(tmp_path, "pump", "siphon")
    assert "pump is gone, but crew has finished tasks for it: task t" in refusals(tmp_path)[1]["crew"]


@pytest.mark.parametrize("values", ['"tue"', '"tue", "wed"'])
def test_a_value_that_a_granted_row_uses_may_go_if_nothing_is_lent_by_it(tmp_path, values):
    with running(write(tmp_path, base=FILES)) as network:
        network.seeker("crew").follow_plan(Plan([Task("t", "pump", 2, facts={"day": "mon"})]))
        network.run(seconds=5)
    edit(tmp_path, '"mon", "tue"', values)
    with running(tmp_path) as network:
        network.run(seconds=5)
        assert network.seeker("crew").result("t").outcome == "granted"


def test_a_value_whose_loans_are_over_may_simply_go(tmp_path):
    with running(write(tmp_path, base=FILES)) as network:
        network.seeker("crew").follow_plan(Plan([Task("t", "boat", facts={"day": "mon"})]))
        network.run(seconds=5)
        for command in (Issue(1), Return(1)):
            network.cores["yard"].commands.execute(command)
        network.run(seconds=5)
    edit(tmp_path, '"mon", ', "")
    assert refusals(tmp_path) == ("", {})


KINDS = {
    '["mon", "tue"]': ("mon", '"tue"'),
    '{ type = "date" }': ("2031-01-06", "{ min = 2040-01-01 }"),
    '{ type = "number" }': (3.0, "{ min = 9 }"),
}
"""A value of each, and a condition that it doesn't meet."""


@pytest.mark.parametrize("strategy", ["bayes", "rl+dt"])
@pytest.mark.parametrize(("old", "new"), list(permutations(KINDS, 2)))
def test_an_attribute_s_kind_changes_only_on_purpose_and_old_facts_stop_no_one(tmp_path, old, new, strategy):
    def set_kind(kind, top=""):
        forbid = f'rules = [{{ name = "later", effect = "forbid", day = {KINDS[kind][1]} }}, '
        files = {
            "coalition.toml": top + FILES["coalition.toml"].replace('["mon", "tue"]', kind),
            "members/crew.toml": f'strategy = "{strategy}"',
            "members/yard.toml": FILES["members/yard.toml"].replace("rules = [", forbid),
        }
        write(tmp_path, base=files)

    def boats(kind, ids):
        return [Task(id, "boat", facts={"day": KINDS[kind][0]}) for id in ids]

    set_kind(old)
    with running(tmp_path) as network:
        network.resource("crew", boats(old, ["out", "queued", "unchanged"]))
        network.cores["yard"].commands.execute(Issue(1))
        network.run(seconds=5)
    assert refusals(tmp_path) == ("", {})
    set_kind(new)
    assert [name for name, why in refusals(tmp_path)[1].items() if "day is now a" in why] == ["crew", "yard"]
    set_kind(new, top='retired = ["mon", "2031-01-06", "3.0"]')
    with running(tmp_path) as network:
        network.resource("crew", boats(new, ["out", "queued"]))
        network.cores["yard"].commands.execute(Restock("add", "boat", 9))
        network.run(seconds=60)
        assert network.seeker("crew").result("queued").outcome == "granted"


def test_a_seeker_may_not_leave_its_cap_to_another_member(folder):
    others = '"crimson" }\nrival = { role = "seeker", organisation = "red" }'
    replace_in(folder / "coalition.toml", '"red" }', others)
    problems, said = refusals(folder)
    assert "crew has moved to crimson" in problems and said == {"yard": problems}
    replace_in(folder / "coalition.toml", 'name = "edits"', 'name = "edits"\nretired = ["red"]')
    assert refusals(folder) == ("", {})


def test_a_name_that_one_journal_can_t_take_is_taken_by_none(tmp_path):
    base = FILES | {"members/rival.toml": FILES["members/crew.toml"]}
    base["coalition.toml"] += 'rival = { role = "seeker", organisation = "blue" }'
    public = write(tmp_path, base=base) / "coalition.toml"
    with running(tmp_path) as network:
        for seeker in ("crew", "rival"):
            network.resource(seeker, [Task("b", "boat", facts={"day": "mon"})])
    edit(tmp_path, "yard", "depot")
    assert set(refusals(tmp_path)[1]) == {"crew", "depot"}
    replace_in(public, "[renamed]", '[renamed]\nmembers = { yard = "depot" }')
    with running(tmp_path) as network:
        network.resource("rival", [Task("b2", "boat", facts={"day": "mon"})])
    settled = public.read_text()
    public.write_text(settled.partition("[renamed]")[0])
    edit(tmp_path, "depot", "yard", renamed='members = { depot = "yard" }')
    problems, said = refusals(tmp_path)
    assert "one of depot and yard, but rival" in problems
    assert said == dict.fromkeys(("crew", "yard", "rival"), problems)
    path = journal_path(tmp_path / "state", "crew")
    with Journal.open(path) as journal, pytest.raises(BadInput, match="but rival"):
        take_up_names(load_coalition(tmp_path), "crew", journal)
    public.write_text(settled)
    assert refusals(tmp_path) == ("", {})


def test_a_member_that_has_yet_to_run_is_no_successor_of_one_that_it_served_beside(tmp_path):
    rival = 'rival = { role = "seeker", organisation = "red" }'
    files = {"coalition.toml": ("[members]", f"[members]\n{rival}"), "members/rival.toml": ""}
    with running(write(tmp_path, files, base=FILES)) as network:
        network.resource("crew", [Task("t", "pump")])
        network.seeker("crew").commands.execute(GiveBack("t"))
        network.run(seconds=5)
    shutil.rmtree(journal_path(tmp_path / "state", "rival").parent)
    replace_in(tmp_path / "coalition.toml", 'crew = { role = "seeker", organisation = "red" }', "")
    (tmp_path / "members" / "crew.toml").unlink()
    assert not edit_problems(load_coalition(tmp_path), tmp_path / "state")
