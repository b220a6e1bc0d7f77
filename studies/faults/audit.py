"""Checks journals against each other, as plain SQL and JSON. It shares no code with the agents."""

import json
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

Journals = Mapping[str, sqlite3.Connection]
"""By member."""


def read(journal: sqlite3.Connection, table: str) -> dict[str, Any]:
    if not journal.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [table]).fetchone():
        return {}
    return {key: json.loads(body) for key, body in journal.execute(f"SELECT key, body FROM {table}")}


def audit_tasks(journals: Journals, submitted: Mapping[str, Collection[str]]) -> Iterator[str]:
    """Every task has one outcome, which is what its dialogues brought."""
    for seeker, tasks in submitted.items():
        results, records = read(journals[seeker], "results"), read(journals[seeker], "tasks")
        for task in set(tasks) ^ results.keys():
            yield f"{seeker}: task {task} was {'lost' if task in tasks else 'never submitted'}"
        brought: dict[str, list[tuple[str, str, int]]] = {}
        for dialogue in read(journals[seeker], "attempts").values():
            if given := _given(dialogue):
                brought.setdefault(dialogue["note"]["task"], []).append(
                    (dialogue["note"]["provider"], *given)
                )
        for task, result in results.items():
            grants = sorted(
                (grant["provider"], grant["resource"], grant["quantity"])
                for grant in records[task].get("holdings", [])
            )
            if result["outcome"] == "pending":
                yield f"{seeker}: task {task} has no outcome"
            elif grants != sorted(brought.get(task, [])):
                yield f"{seeker}: task {task} reports {grants}, but its dialogues brought {brought.get(task)}"
            elif sum(grant[2] for grant in grants) > result["quantity"]:
                yield f"{seeker}: task {task} holds more than it asked for"


def audit_grants(journals: Journals) -> Iterator[str]:
    """Every dialogue has ended, and both sides agree on what it gave or that it was released."""
    sides: dict[str, dict[tuple[str, str, str], tuple[str, int]]] = {"attempts": {}, "requests": {}}
    for name, journal in journals.items():
        for table, grants in sides.items():
            for dialogue in read(journal, table).values():
                peer = dialogue["peer"].partition("@")[0]
                seeker, provider = (name, peer) if table == "attempts" else (peer, name)
                if dialogue.get("state") in ("questioned", "offered") or not dialogue["turns"][-1]["reply"]:
                    yield f"{name}: the dialogue {dialogue['id']} is still open"
                if given := _given(dialogue):
                    grants[seeker, provider, dialogue["id"]] = given
                elif dialogue.get("state") == "released":
                    grants[seeker, provider, dialogue["id"]] = ("released", 0)
    for key, _ in sides["attempts"].items() ^ sides["requests"].items():
        seen = [grants.get(key) for grants in sides.values()]
        yield f"{key[0]} got {seen[0]} from {key[1]} in {key[2]}, but {key[1]} gave {seen[1]}"


def audit_stock(journals: Journals, opening: Mapping[str, Mapping[str, int]]) -> Iterator[str]:
    """Just what was granted is reserved, and no more than there is. Assumes no delivery or hand-over."""
    for provider, counts in opening.items():
        granted: Counter[str] = Counter()
        for dialogue in read(journals[provider], "requests").values():
            if given := _given(dialogue):
                granted[given[0]] += given[1]
        levels = read(journals[provider], "stock")
        for resource, count in counts.items():
            reserved = sum(levels[resource]["reserved"].values())
            if levels[resource]["on_hand"] != count:
                yield f"{provider}: the count of {resource} changed"
            if reserved != granted[resource]:
                yield f"{provider}: {reserved} {resource} are held, but {granted[resource]} are granted"
            if granted[resource] > count:
                yield f"{provider}: {granted[resource]} {resource} are granted, of {count}"


def audit_observations(journals: Journals, sensed: Mapping[str, Sequence[float]]) -> Iterator[str]:
    """Each coordinator holds, once and in order, what its sensor gave and what every peer still keeps."""
    windows = {name: read(journals[name], "windows") for name in sensed}
    for source, values in sensed.items():
        for series in ("interruption-cost", "communication"):
            key, nothing = f"{source} {series}", {"first": 0, "values": []}
            kept = windows[source].get(key, nothing)
            if kept["values"] != list(values[kept["first"] :]):
                yield f"{source}: its own {series} is not what its sensor gave"
            for name, held in windows.items():
                if any(held.get(key, nothing)[field] != kept[field] for field in nothing):
                    yield f"{name}: its copy of {key} differs from the source's"


def _given(dialogue: Any) -> tuple[str, int] | None:
    """What a dialogue holds in the end, by its moves alone."""
    given = offered = None
    for turn in dialogue["turns"]:
        move, reply = turn["move"]["move"], turn["reply"] or {}
        if reply.get("move") == "grant":
            given = (reply["resource"], reply["quantity"])
        elif reply.get("move") == "alternative":
            offered = (reply["resource"], reply["quantity"])
        elif (move, reply.get("move")) == ("accept", "ack"):
            given = offered
        elif move == "release":
            given = None
    return given
