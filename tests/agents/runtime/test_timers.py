from sutler.protocols.tasks import Task
from tests.stage import REPAIR, Stage


def test_repeats_and_lapses_go_on_when_the_clock_is_set_back(tmp_path):
    stage = Stage(tmp_path, "crew", "store")
    assert stage.request("d", "sandbags", 60, sender="rival", provider="store")["move"] == "alternative"
    stage.seeker("crew").intake.submit([Task("t1", "boat", facts=REPAIR)])
    stage.run(seconds=0.5)
    assert len(stage.take("yard")) == 1
    stage.now -= 3600
    for core in stage.cores.values():
        core.context.timers.fire(stage.now)
    stage.run(seconds=2)
    assert stage.take("yard")
    assert stage.free("sandbags", provider="store") == 0
    stage.run(seconds=60)
    assert stage.free("sandbags", provider="store") == 50


def test_a_deadline_keeps_to_the_calendar(tmp_path):
    stage, fired = Stage(tmp_path, "store"), []
    timers = stage.cores["store"].context.timers
    timers.set("deadline", stage.now + 10, lambda: fired.append(stage.now), by_calendar=True)
    deadline = stage.now + 10
    stage.now -= 3600
    timers.fire(stage.now)
    stage.run(seconds=4000)
    assert fired == [deadline]


def test_an_offer_lapses_in_time_after_a_restart_with_the_clock_set_back(tmp_path):
    stage = Stage(tmp_path, "store")
    stage.request("d", "sandbags", 60, provider="store")
    stage.now -= 3600
    stage.restart("store")
    stage.run(seconds=61)
    assert stage.free("sandbags", provider="store") == 50
