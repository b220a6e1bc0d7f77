"""Checks journals against each other, as plain SQL and JSON. It shares no code with the agents."""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import date
from typing import Any

Journals = Mapping[str, sqlite3.Connection]
"""By member."""

_ON_HAND = {"opening": 1, "add": 1, "count": 1, "issue": -1, "return": 1}
"""The sign with which each kind of entry in a ledger changes the count of goods."""
_PROMISED = {"reserve": 1, "revise": 1} | dict.fromkeys(
    ("cancel", "shrink", "release", "lowered", "moved", "gave-way"), -1
)
"""And the size of a booking."""


def read(journal: sqlite3.Connection, table: str) -> dict[str, Any]:
    if not journal.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [table]).fetchone():
        return {}
    return {key: json.loads(body) for key, body in journal.execute(f"SELECT key, body FROM {table}")}


def audit_tasks(
    journals: Journals, submitted: Mapping[str, Collection[str]], forgetful: Collection[str] = ()
) -> Iterator[str]:
    """Every task has one outcome, and holds just what the providers have booked for it.

    A seeker that lost its journal may lack tasks, but nothing may stay booked for them.
    """
    for seeker, tasks in submitted.items():
        results, records = read(journals[seeker], "results"), read(journals[seeker], "tasks")
        for task in set(tasks) ^ {task for task in results if not task.startswith(("recovered-", "chat"))}:
            if task not in tasks or seeker not in forgetful:
                yield f"{seeker}: task {task} was {'lost' if task in tasks else 'never submitted'}"
        attempts, booked = read(journals[seeker], "attempts"), defaultdict[str, list[Any]](list)
        for provider, journal in journals.items():
            for booking in read(journal, "bookings").values():
                peer, _, dialogue = booking["request"].partition(" ")
                if peer.partition("@")[0] == seeker and booking["quantity"]:
                    task = attempts[dialogue]["note"]["task"] if dialogue in attempts else "?"
                    booked[task].append((provider, *_state(booking, "issued")))
        for task in booked.keys() - results.keys():
            yield f"{seeker}: {booked[task]} is booked for no task"
        for task, result in results.items():
            holdings = [holding for holding in records[task].get("holdings", []) if holding["quantity"]]
            held = sorted((holding["provider"], *_state(holding, "handed_over")) for holding in holdings)
            counted = [holding for holding in holdings if holding.get("counts", True)]
            spare = sum(holding["quantity"] for holding in counted) - result["quantity"]
            if result["outcome"] == "pending":
                yield f"{seeker}: task {task} has no outcome"
            elif held != sorted(booked[task]):
                yield f"{seeker}: task {task} holds {held}, but {booked[task]} is booked"
            elif result["outcome"] != "released" and result["shortfall"] != max(0, -spare):
                yield f"{seeker}: task {task} reports a shortfall of {result['shortfall']}, not {-spare}"
            elif (spare > 0 or result["outcome"] == "released") and any(map(_loose, counted)):
                yield f"{seeker}: task {task} holds more than it wants"


def audit_chat(
    journals: Journals,
    orders: Mapping[str, int],
    confirmed: Mapping[str, Collection[str]],
    forgetful: Collection[str] = (),
) -> Iterator[str]:
    """Each task that a person was told of exists, and there are no more tasks or deliveries than orders."""
    for name, journal in journals.items():
        made = {task for task in read(journal, "results") if task.startswith("chat")}
        deliveries = sum(entry["kind"] == "add" for entry in read(journal, "ledger").values())
        if name not in forgetful:
            if len(made) + deliveries > orders.get(name, 0):
                yield f"{name}: {orders.get(name, 0)} orders in chat had {len(made) + deliveries} effects"
            for task in set(confirmed.get(name, ())) - made:
                yield f"{name}: task {task} was confirmed in chat, and lost"


def audit_grants(journals: Journals, forgetful: Collection[str] = ()) -> Iterator[str]:
    """Every dialogue has ended, and both sides agree on what it gave or that it was released.

    Members that lost a journal get back their bookings, but not their transcripts.
    """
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
        if key[0] not in forgetful and key[1] not in forgetful:
            seen = [grants.get(key) for grants in sides.values()]
            yield f"{key[0]} got {seen[0]} from {key[1]} in {key[2]}, but {key[1]} gave {seen[1]}"


def audit_queues(journals: Journals, seekers: Collection[str]) -> Iterator[str]:
    """Both sides agree on who waits for what, and no one is still in doubt of its memory."""
    kept, wanted = set[tuple[object, ...]](), set[tuple[object, ...]]()
    for name, journal in journals.items():
        if cause := read(journal, "recovery").get("", {}).get("cause"):
            yield f"{name} is still in doubt: {cause}"
        for entry in read(journal, "queue").values():
            request = entry["request"]
            kept.add((entry["seeker"].partition("@")[0], request["ticket"], name, request["quantity"]))
        for task in read(journal, "tasks").values() if name in seekers else ():
            places = task.get("places", {}).items()
            wanted.update((name, task["ticket"], provider, place["quantity"]) for provider, place in places)
    for place in kept ^ wanted:
        seeker, ticket, provider, units = place
        side = provider if place in kept else seeker
        yield f"only {side} has {seeker}'s ticket {ticket} waiting for {units} at {provider}"


def audit_stock(journals: Journals, opening: Mapping[str, Mapping[str, int]]) -> Iterator[str]:
    """Each count follows from the ledger. Just what is booked is reserved, and no more than there is."""
    for provider, counts in opening.items():
        bookings, levels = read(journals[provider], "bookings"), read(journals[provider], "stock")
        reckoned = Counter(counts)
        for entry in read(journals[provider], "ledger").values():
            if entry["kind"] != "opening" and not bookings.get(str(entry.get("booking")), {}).get("slot"):
                reckoned[entry["resource"]] += _ON_HAND.get(entry["kind"], 0) * entry["units"]
        for resource, count in reckoned.items():
            theirs = [booking for booking in bookings.values() if booking["resource"] == resource]
            booked: Counter[str] = Counter()
            for booking in theirs:
                gone = booking.get("returned" if booking.get("slot") else "issued", 0)
                booked.update(dict.fromkeys(_slots(booking), booking["quantity"] - gone))
            if levels[resource]["on_hand"] != count:
                yield f"{provider}: it counts {levels[resource]['on_hand']} {resource}, its ledger {count}"
            if levels[resource]["reserved"] != +booked:
                yield f"{provider}: {levels[resource]['reserved']} {resource} are held, but {+booked} booked"
            for slot, units in booked.items():
                if units > count and any(_loose(each) for each in theirs if slot in _slots(each)):
                    yield f"{provider}: {units} {resource} are booked, of {count}"


def audit_history(journals: Journals, providers: Collection[str]) -> Iterator[str]:
    """Replays each ledger. At no time was more promised or handed over than there was.

    A loan that was decided again is left out, since the ledger doesn't keep its earlier days.
    """
    for provider in providers:
        bookings, ledger = read(journals[provider], "bookings"), read(journals[provider], "ledger").values()
        revised = {entry["booking"] for entry in ledger if entry["kind"] == "revise"}
        on_hand, lent, reserved = Counter[str](), Counter[str](), Counter[tuple[str, str]]()
        for entry in _in_order(bookings.values(), ledger):
            kind, resource, units = entry["kind"], entry["resource"], entry["units"]
            booking = bookings.get(str(entry.get("booking")), {})
            is_loan = bool(booking.get("slot"))
            if is_loan:
                lent[resource] -= _ON_HAND.get(kind, 0) * units
            else:
                on_hand[resource] += _ON_HAND.get(kind, 0) * units
            when = f"{provider}: at the {kind} of {units} {resource} for booking {entry.get('booking')}"
            if kind == "issue" and units > 0 and lent[resource] > on_hand[resource]:
                yield f"{when}, more had left than there was"
            if not booking or (is_loan and booking["number"] in revised):
                continue
            leaves = "return" if is_loan else "issue"
            promised = _PROMISED.get(kind, 0) * units
            for slot in _slots(booking):
                reserved[resource, slot] += promised - units * (kind == leaves)
                if promised > 0 and reserved[resource, slot] > on_hand[resource]:
                    yield f"{when}, {reserved[resource, slot]} were promised, of {on_hand[resource]}"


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


def _in_order(bookings: Iterable[Any], ledger: Iterable[Any]) -> list[Any]:
    """The ledger's entries, and among them each booking's first reservation, which it doesn't list."""
    entries = {(entry["after_booking"], entry["number"]): entry for entry in ledger}
    for booking in bookings:
        units = booking.get("first_quantity", booking["quantity"])
        entries[booking["number"], 0] = {
            **booking,
            "kind": "reserve",
            "booking": booking["number"],
            "units": units,
        }
    return [entries[place] for place in sorted(entries)]


def _state(booking: Any, handed_over: str) -> tuple[Any, ...]:
    """What both sides must agree on."""
    fields = (handed_over, "received", "returned")
    return booking["resource"], booking["quantity"], *(booking.get(name, 0) for name in fields)


def _loose(booking: Any) -> bool:
    return bool(
        booking["quantity"] > max(booking.get(name, 0) for name in ("issued", "handed_over", "received"))
    )


def _slots(booking: Any) -> list[str]:
    if not booking.get("until"):
        return [booking.get("slot", "")]
    first, last = (date.fromisoformat(booking[end]).toordinal() for end in ("slot", "until"))
    return [date.fromordinal(day).isoformat() for day in range(first, last + 1)]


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
