import random
from collections import Counter

from sutler.agents.provider.records import REQUESTS
from sutler.agents.runtime import scanning
from sutler.agents.seeker import disclosures
from sutler.agents.seeker.records import BELIEFS
from sutler.agents.seeker.strategy import Belief, Beliefs
from sutler.dashboard import learning
from sutler.dashboard.roster import Memory, Roster
from tests.dashboard.scenes import CHANGES, Scene, fetch, shown, task, words


def test_disclosures_match_what_providers_heard_as_the_journal_grows(tmp_path, monkeypatch):
    for module in (scanning, disclosures):
        monkeypatch.setattr(module, "BLOCK", 4)
    rng, memory = random.Random(1), Memory()
    changes = CHANGES | {"members/crew.toml": "disclosure = { place = 4.25 }"}
    with Scene(tmp_path, changes=changes) as scene:
        for step in range(12):
            ids = [f"{step}-{number}" for number in range(rng.randrange(1, 5))]
            needs = [(rng.choice(["pump", "boat"]), rng.choice(["rescue", "survey"])) for _ in ids]
            tasks = [
                task(id, *need, rng.choice(["dike", "farm"])) for id, need in zip(ids, needs, strict=True)
            ]
            scene.seeker("crew").intake.submit(tasks)
            scene.run(until=lambda: True)
            scene.advance(scene.now)  # the requests are in flight, and questions may follow
            scene.commit()
            learning.disclosures(Roster(scene.coalition, scene.state, memory).agents["crew"])
            scene.wait(1)

            told = learning.disclosures(Roster(scene.coalition, scene.state, memory).agents["crew"])
            heard = Counter(
                (provider, *fact)
                for provider in ("yard", "store")
                for request in scene.cores[provider].context.journal.records(REQUESTS)
                for fact in request.note.facts.items()
            )
            assert {(*key, value): n for key in told for value, n in told[key].values.items()} == heard
        requests = scene.cores["yard"].context.journal.records(REQUESTS)
        tellers = {request.note.ticket for request in requests if "place" in request.note.facts}
    assert told["yard", "place"].cost == 4.25 * len(tellers)  # a repeat for the same task costs nothing
    assert memory.tallies[scene.state / "journals/crew/journal.sqlite"].end > 12


def test_beliefs_are_shown_beside_their_evidence(scene, url):
    rule = Belief("pump", "refuses when place is farm", 0.83, "policy", 5, 6)
    unclear = Belief("boat", "stock or a quota", 0, "unclear", 2, 2)
    beliefs = Beliefs((unclear, rule), {"pump": 0.61}, {"pump": ("place",)})
    scene.cores["crew"].context.journal.table(BELIEFS).put("yard", beliefs)
    scene.commit()
    page = words(fetch(url, "/members/crew").text)
    rules, _, stock = page.partition("Stock and quotas")
    assert "yard pump asks for place yard pump refuses when place is farm 5 of 6 83%" in rules
    assert "yard boat stock or a quota last 2" in stock
    assert "yard 61% 2 of 3" in page


def test_a_long_journal_is_counted_after_its_page_has_opened(url, monkeypatch):
    monkeypatch.setattr(learning, "LONG", 3)
    assert "Counting…" in fetch(url, "/members/crew").text
    assert "yard place dike ×3 farm ×2 town 6 25.5" in words(fetch(url, "/members/crew").text)


def test_a_grant_in_part_counts_and_every_disclosure_can_be_seen(scene):
    scene.work("crew", *(task(f"day-{day}", "boat", day=f"2031-06-{day}") for day in range(10, 24)))
    assert "store 0% 0 of 1 100% 1 of 1, 1 in part" in shown(scene, "/members/rival")
    assert "See all 15" in shown(scene, "/members/crew")
    everything = shown(scene, "/members/crew/facts")
    assert all(f"2031-06-{day}" in everything for day in range(10, 24))
