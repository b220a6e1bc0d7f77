import re
import shutil

import pytest

from sutler.agents.runtime.endings import ENDINGS
from sutler.agents.runtime.journal import journal_path
from sutler.dashboard.dialogues import find_dialogues
from sutler.dashboard.roster import Roster
from sutler.dashboard.search import Search
from tests.dashboard.scenes import CHANGES, MARKUP, Scene, shown, task


def found(scene, size=1000, **filters):
    return find_dialogues(Roster(scene.coalition, scene.state), Search(**filters), size)


@pytest.mark.parametrize("elsewhere", [[], ["rival"], ["crew", "rival"]])
def test_each_filter_keeps_just_the_dialogues_that_it_names(tmp_path, elsewhere):
    picky = CHANGES["members/rival.toml"].replace("purpose", "day")
    with Scene(tmp_path, changes=CHANGES | {"members/rival.toml": picky}) as scene:
        scene.work("rival", task("picky", "pump", place="farm"), task("undated", "boat"))
        scene.play()
    stories = {(one.dialogue.id, one.ending, *one.lines) for one in found(scene).items}
    for name in elsewhere:
        shutil.rmtree(journal_path(scene.state, name).parent)
    everything = found(scene).items
    assert {(one.dialogue.id, one.ending, *one.lines) for one in everything} == stories
    assert len(everything) == len(stories)
    assert {one.ending for one in everything} == set(ENDINGS) - {"unanswered"}
    readers = {
        "outcome": lambda one: one.ending,
        "seeker": lambda one: one.seeker,
        "provider": lambda one: one.provider,
        "resource": lambda one: one.request.resource,
        "task": lambda one: one.attempt and one.attempt.task,
    }
    for name, read in readers.items():
        for value in filter(None, set(map(read, everything))):
            assert found(scene, **{name: value}).items == [one for one in everything if read(one) == value]


def test_pages_run_from_newest_to_oldest_without_gaps(scene):
    everything = found(scene).items
    times = [one.dialogue.opened for one in everything]
    assert times == sorted(times, reverse=True)
    pages = [found(scene, 3, page=number) for number in range(1, (len(everything) + 2) // 3 + 1)]
    assert [one for page in pages for one in page.items] == everything
    assert [page.more for page in pages] == [True] * (len(pages) - 1) + [False]
    assert {one.attempt.task for one in found(scene, task=MARKUP).items} == {MARKUP}


def test_a_rehearsal_is_marked(scene):
    scene.seeker("crew").intake.submit([task("trial", "sandbags")], rehearse="store")
    scene.wait(1)
    assert {one.attempt.task for one in found(scene).items if one.rehearsal} == {"trial"}


def test_a_dialogue_that_got_no_reply_ends_with_its_task(scene):
    scene.stop("yard")
    scene.work("crew", task("M1", "pump"), seconds=scene.coalition.timeouts.reply + 5)
    assert [(one.provider, one.ending) for one in found(scene, task="m1").items] == [
        ("store", "refused"),
        ("yard", "unanswered"),
    ]
    assert len(found(scene, task="m1", outcome="unanswered").items) == 1
    assert not found(scene, task="m1", outcome="open").items
    assert "Waiting" not in shown(scene, "/dialogues?task=m1")
    assert "yard no reply That it comes online." in shown(scene, "/task?seeker=crew&task=m1", "unblock")


@pytest.mark.parametrize("elsewhere", [[], ["crew"]])
def test_a_dialogue_that_is_being_read_stays_listed(scene, elsewhere):
    oldest = found(scene).items[-1].dialogue.id
    scene.move_away(*elsewhere)
    kept = found(scene, 2, outcome="refused", keep=f"crew/{oldest} crew/none nobody/{oldest} ?").items
    assert [one.ending for one in kept] == ["refused", "refused", "granted"]


def test_one_tasks_dialogues_are_numbered_in_order_under_its_outcome(operation):
    page = shown(operation, "/dialogues?task=levee")
    assert "Task levee of crew is partial queued with 165 of 200 sandbags." in page
    assert re.findall(r"Attempt (\d)\.", page)[:4] == ["1", "2", "3", "4"]
    assert "needed an approval" not in page
    assert "task evacuate, needed an approval" in shown(operation, "/dialogues?task=evacuate")
