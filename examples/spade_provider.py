"""A provider in stock SPADE that imports nothing of Sutler's. The numbers cite docs/protocol.md.

    sutler credentials DIR NAME --json | python spade_provider.py DIR NAME JOURNAL

It reads the plain part of a provider's file: counted stock, alternatives, and rules that list values. It
consults no one, so it takes a rule that asks as a forbid. Like any SPADE agent, it finds the server by the
name of its own domain.
"""

import itertools
import json
import sqlite3
import sys
import time
import tomllib
from pathlib import Path
from typing import Any

import spade
from spade.agent import Agent
from spade.behaviour import CyclicBehaviour
from spade.message import Message

PROTOCOL = "sutler.resourcing/1"
PERFORMATIVES = {
    "question": "query-ref",
    "grant": "agree",
    "alternative": "propose",
    "refuse": "refuse",
    "explain": "inform",
    "ack": "confirm",
    "not-understood": "not-understood",
}
TURNS = {
    "new": ["request"],
    "question": ["answer", "withhold"],
    "alternative": ["accept", "reject"],
    "refuse": ["why"],
}
"""The moves that are in turn in each state. Most states are named for the reply that leads to them."""
Json = dict[str, Any]


def need(condition: object, reason: str) -> None:
    if not condition:
        raise ValueError(reason)


def is_id(value: Any) -> bool:
    return type(value) is str and 0 < len(value) <= 128 and value.isprintable()


def is_n(value: Any) -> bool:
    return type(value) is int and 0 <= value < 2**53


def depth(value: Any) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(depth, value.values() if isinstance(value, dict) else value), default=0)


class Desk:
    """The protocol, with no networking. Each dialogue is a row of the journal, and stock is their sum."""

    def __init__(self, coalition: Json, file: Json, journal: str) -> None:
        self.file, self.resources = file, coalition["resources"]
        self.attributes = coalition.get("attributes", {})
        self.timeouts = {"question": 600, "offer": 60, **coalition.get("timeouts", {})}
        self.limits = {"open_dialogues": 1000, "rate": 5000, **coalition.get("limits", {})}
        self.seekers = {
            member.get("jid", f"{name}@{coalition.get('domain', 'localhost')}"): member["organisation"]
            for name, member in coalition["members"].items()
            if member["role"] == "seeker"
        }
        self.paid_until: dict[str, float] = {}
        self.journal = sqlite3.connect(journal)
        self.journal.executescript(
            "PRAGMA journal_mode = WAL;"
            "CREATE TABLE IF NOT EXISTS talks (peer, id, talk, held, units, due, PRIMARY KEY (peer, id))"
        )

    def receive(self, peer: str, body: str, now: float) -> Json | None:
        """The body to send back, if any."""
        message: Json = {}
        try:
            parsed = json.loads(body)
            need(isinstance(parsed, dict), "not a JSON object")
            message = parsed
            if message.get("move") == "not-understood":  # D15
                return None
            reply = self.reply(peer, message, body, now)
        except (ValueError, KeyError, TypeError, RecursionError) as error:  # D12, D13
            reply = {"move": "not-understood", "reason": repr(error)[:200]}
        known = message.get("protocol") in ("sutler.sharing/1", "sutler.consult/1", "sutler.control/1")
        if peer not in self.seekers or known:  # W5, W6
            return None
        id, n = message.get("dialogue"), message.get("n")  # W10
        return {"protocol": PROTOCOL, "dialogue": id if is_id(id) else "", "n": n if is_n(n) else 0, **reply}

    def reply(self, peer: str, message: Json, body: str, now: float) -> Json:
        need(peer in self.seekers and message["protocol"] == PROTOCOL, "unknown protocol")  # W8
        id, n, move = message["dialogue"], message["n"], message["move"]
        need(is_id(id) and is_n(n), "needs a dialogue and an n")
        need(len(body.encode()) <= 65536 and depth(message) <= 16, "too big")  # L1
        row = self.journal.execute("SELECT talk FROM talks WHERE peer = ? AND id = ?", (peer, id)).fetchone()
        talk = json.loads(row[0]) if row else {"state": "new", "replies": [], "held": None, "units": 0}
        if move == "release":  # D7, D8, R9
            talk |= {"state": "released", "units": 0, "due": None}
            reply = {"move": "ack"}
        else:
            self.charge(peer, now)
            if n < len(talk["replies"]):  # D6
                return dict(talk["replies"][n])
            need(n == len(talk["replies"]) and move in TURNS.get(talk["state"], ()), "out of turn")
            reply = self.advance(peer, talk, message, now)
            talk["replies"].append(reply)
        with self.journal:  # before the reply is sent
            values = (peer, id, json.dumps(talk), talk["held"], talk["units"], talk["due"])
            self.journal.execute("REPLACE INTO talks VALUES (?, ?, ?, ?, ?, ?)", values)
        return reply

    def charge(self, peer: str, now: float) -> None:
        paid_until = max(self.paid_until.get(peer, now), now)
        need(paid_until < now + 10, "too fast")  # L3
        self.paid_until[peer] = paid_until + 1 / self.limits["rate"]

    def advance(self, peer: str, talk: Json, message: Json, now: float) -> Json:
        move, lapsed = message["move"], (talk.get("due") or now + 1) <= now
        talk["due"] = None
        if move in ("answer", "withhold"):
            need(not lapsed and message["attribute"] == talk["replies"][-1]["attribute"], "not asked")  # D17
        if move == "request":
            count = "SELECT count(*) FROM talks WHERE peer = ? AND due > ?"
            opened = self.journal.execute(count, (peer, now)).fetchone()[0]
            need(opened < self.limits["open_dialogues"], "too many open dialogues")  # L2
            resource, quantity = message["resource"], message["quantity"]
            need(resource in self.resources, "no such resource")  # R12
            need(type(quantity) is int and 0 < quantity <= 10**12, "no such quantity")
            talk |= {
                "resource": resource,
                "quantity": quantity,
                "facts": self.admit(message.get("facts", {})),
            }
        elif move == "answer":
            talk["facts"] |= self.admit({message["attribute"]: message["value"]})
        elif move == "why":  # R8
            talk["state"] = "ended"
            return {"move": "explain", "cause": talk["cause"] if self.file.get("explain") else "none"}
        elif move == "reject" or (move == "accept" and lapsed):  # R6, R10
            talk |= {"state": "refuse", "units": 0}
            return {"move": "ack" if move == "reject" else "refuse"}
        else:  # R4, R5
            talk["state"] = "ended"
            return {"move": "ack"}
        reply = self.decide(self.seekers[peer], talk, now)
        talk["state"] = reply["move"]
        if timeout := {"question": "question", "alternative": "offer"}.get(reply["move"]):
            talk["due"] = now + self.timeouts[timeout]
        return reply

    def admit(self, facts: Any) -> Json:
        need(isinstance(facts, dict), "facts are an object")
        known = {name: value for name, value in facts.items() if name in self.attributes}
        need(all(value in self.attributes[name] for name, value in known.items()), "no such value")  # R12
        return known

    def decide(self, organisation: str, talk: Json, now: float) -> Json:
        wanted, facts = talk["resource"], {**talk["facts"], "organisation": organisation}
        talk["cause"] = "unavailable"
        for resource in (wanted, *self.file.get("alternatives", {}).get(wanted, [])):
            units = min(talk["quantity"], self.free(resource, now))
            verdict = self.judge({**facts, "resource": resource}) if units else False
            if verdict is True:
                talk |= {"held": resource, "units": units}
                whole = (resource, units) == (wanted, talk["quantity"])  # R2, R7
                return {"move": "grant" if whole else "alternative", "resource": resource, "quantity": units}
            if resource == wanted and verdict:
                return {"move": "question", "attribute": verdict}
            if resource == wanted and units:
                talk["cause"] = "policy"
        return {"move": "refuse"}

    def free(self, resource: str, now: float) -> int:
        held = "SELECT total(units) FROM talks WHERE held = ? AND (due IS NULL OR due > ?)"
        stock = self.file.get("stock", {}).get(resource, 0)
        return int(stock - self.journal.execute(held, (resource, now)).fetchone()[0])

    def judge(self, facts: Json) -> bool | str:
        """Yes or no if every way to complete the facts agrees (R11), or else an attribute that matters."""
        unknown = [name for name in self.attributes if name not in facts]
        worlds = {
            values: self.permits(facts | dict(zip(unknown, values, strict=True)))
            for values in itertools.product(*(self.attributes[name] for name in unknown))
        }
        for index, name in enumerate(unknown):
            first = self.attributes[name][0]
            if any(
                worlds[*values[:index], first, *values[index + 1 :]] != worlds[values] for values in worlds
            ):
                return str(name)
        return all(worlds.values())

    def permits(self, facts: Json) -> bool:
        effects = {
            rule["effect"]
            for rule in self.file.get("rules", [])
            if all(
                facts[key] in (listed if isinstance(listed, list) else [listed])
                for key, listed in rule.items()
                if key not in ("name", "effect", "reason", "value")
            )
        }
        return effects == {"permit"}


class Serve(CyclicBehaviour):
    def __init__(self, desk: Desk) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.desk = desk

    async def run(self) -> None:
        asked = await self.receive(timeout=60)
        reply = asked and self.desk.receive(asked.sender.bare, asked.body or "", time.time())
        if asked and reply:
            metadata = {"performative": PERFORMATIVES[reply["move"]], "protocol": PROTOCOL}
            message = Message(
                asked.sender, body=json.dumps(reply), thread=reply["dialogue"], metadata=metadata
            )
            await self.send(message)  # W7


class Provider(Agent):
    ca: str | None = None

    async def _async_connect(self) -> None:
        """SPADE has no setting for a private certificate authority."""
        if self.ca and self.client:
            self.client.ssl_context.load_verify_locations(self.ca)
        await super()._async_connect()


async def main(folder: str, name: str, journal: str) -> None:
    login = json.load(sys.stdin)
    coalition, file = (
        tomllib.loads(Path(folder, path).read_text("utf-8"))
        for path in ("coalition.toml", f"members/{name}.toml")
    )
    agent = Provider(login["jid"], login["password"], login["port"], verify_security=True)
    agent.ca = login["ca"]
    agent.add_behaviour(Serve(Desk(coalition, file, journal)))
    await agent.start(auto_register=False)
    print("ready", flush=True)
    await spade.wait_until_finished(agent)


if __name__ == "__main__":
    spade.run(main(*sys.argv[1:]))  # type: ignore[attr-defined]
