"""Logs the kit's voices in, and never as a member that is online."""

import asyncio
import os
import secrets
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape, quoteattr

from msgspec.structs import replace

from sutler.agents.common.files.coalition import Coalition
from sutler.agents.common.link.login import find_credentials
from sutler.agents.common.link.stream import Stream, Unreachable
from sutler.agents.conformance.casting import approvals, candidates
from sutler.agents.conformance.fixture import is_fixture
from sutler.agents.conformance.venue import Letter, Venue, Voice
from sutler.protocols.cases.script import Part
from sutler.protocols.errors import BadInput, Failure
from sutler.server.access import Access, Credentials

STRAGGLERS = 0.1
"""Seconds by which other sessions' presence may trail the server's own reply, as with ejabberd."""
_FORM = "{jabber:x:data}"


class Occupied(Failure):
    """Someone is logged in as the member."""


class Logins:
    def __init__(self, venue: Venue, state: Path, speaker: str | None, exits: AsyncExitStack) -> None:
        self._venue, self._state, self._speaker, self._exits = venue, state, speaker, exits
        self._coalition = venue.coalition

    async def assemble(self) -> None:
        venue, parts = self._venue, candidates(self._coalition, self._venue.name)
        main: Part = "member"
        if self._speaker:
            role = self._coalition.members[self._speaker].role
            main = "peer" if role == venue.role == "coordinator" else "member"
            fitting = {"provider": role == "seeker", "seeker": role == "provider", "coordinator": True}
            if self._speaker == venue.name or not fitting[venue.role]:
                raise BadInput(f"{self._speaker} can't test {venue.name}: name a member that talks to it")
            parts[main] = [self._speaker]
        await self._join_agent()
        await self._fill(main, parts.pop(main))
        if main not in venue.voices and (self._speaker or venue.role != "coordinator"):
            raise self._no_one(main)
        for part, accounts in parts.items():
            await self._fill(part, accounts)
        if not venue.voices.keys() & {"member", "peer"}:
            raise self._no_one(main)
        if member := venue.voices.get("member"):
            self._adopt("twin", member.account, await self._log_in(member.account))

    async def anyone_online(self, names: tuple[str, ...]) -> bool:
        """Or might be, for all that the kit can tell."""
        try:
            return any([await _online(await self._log_in(name)) for name in names])
        except Failure:
            return True

    def _no_one(self, part: Part) -> BadInput:
        why = self._venue.absences.get(part, "the coalition has no member that talks to it")
        return BadInput(f"the kit tests {self._venue.name} by speaking as another member, but {why}")

    async def _fill(self, part: Part, accounts: list[str]) -> None:
        venue, obstacles = self._venue, []
        taken = {voice.account for voice in venue.voices.values()}
        for account in (account for account in accounts if account not in taken):
            try:
                stream = await self._log_in(account)
                if account in self._coalition.members and await _online(stream):
                    raise Occupied(f"{account} is online (stop it first)")
            except Unreachable:
                raise
            except Failure as error:
                obstacles.append(str(error))
                continue
            # Presence takes an account's stored mail, which for a person or a coordinator is irreplaceable.
            if part == "member" or (venue.fixture and part in ("peer", "owner")):
                stream.write("<presence/>")
                await stream.answers(stream.boundjid.domain)
            self._adopt(part, account, stream)
            return
        if obstacles:
            venue.absences[part] = "; ".join(obstacles[:3])

    async def _join_agent(self) -> None:
        name = self._venue.name
        try:
            stream = await self._log_in(name)
        except Unreachable:
            raise
        except Failure as error:
            self._venue.absences["self"] = f"commands need {name}'s own login: {error}"
            return
        if not await _online(stream):
            raise Failure(
                f"nothing is logged in as {self._venue.address} with available presence. The embedded "
                "fallback server never shows any, so use Prosody or another full server."
            )
        self._adopt("self", name, stream)

    def _credentials(self, account: str) -> Credentials:
        """A password in the environment is that of the member named with --as, and is sent for no other."""
        credentials = find_credentials(self._coalition, self._state, account)
        if account == self._speaker or not os.environ.keys() & {"SUTLER_PASSWORD", "SUTLER_PASSWORD_FILE"}:
            return credentials
        path = Access(self._state).password_file(account)
        if not path.is_file():
            raise Failure(f"there is no password in {path}, and the environment's is used only with --as")
        return replace(credentials, password=path.read_text(encoding="utf-8-sig", errors="replace").strip())

    async def _log_in(self, account: str) -> Stream:
        address = f"{self._coalition.address(account)}/sutler-conformance-{secrets.token_hex(4)}"
        credentials = self._credentials(account)
        stream = Stream(address, lambda sender, body: None, lambda: None)
        stream.listeners_want_all = True
        self._exits.push_async_callback(stream.hang_up, 0.5)
        await stream.log_in(credentials)
        return stream

    def _adopt(self, part: Part, account: str, stream: Stream) -> None:
        def heard(message: Any) -> None:
            if message["type"] != "error":
                fields = message.xml.iter(f"{_FORM}field")
                metadata = {field.get("var", ""): field.findtext(f"{_FORM}value", "") for field in fields}
                self._venue.mail.put_nowait(Letter(part, message["from"].full, message["body"], metadata))

        stream.add_event_handler("message", heard)
        self._venue.voices[part] = Voice(account, partial(_send, stream))


async def _online(stream: Stream) -> bool:
    """Whether the account has an available session. Unlike our own agents, it need not answer pings."""
    seen: list[Any] = []
    with stream.event_handler("presence", seen.append):
        stream.write("<presence><priority>-1</priority></presence>")  # takes no mail, yet is shown the others
        await stream.answers(stream.boundjid.domain)
        await asyncio.sleep(STRAGGLERS)
        stream.write('<presence type="unavailable"/>')
    mine = stream.boundjid
    return any(
        each["from"].bare == mine.bare and each["from"] != mine and not each.xml.get("type") for each in seen
    )


def _send(stream: Stream, address: str, body: str, metadata: Mapping[str, str]) -> None:
    fields = "".join(
        f'<field var="{name}" type="text-single"><value>{escape(value)}</value></field>'
        for name, value in metadata.items()
    )
    form = (
        f'<x xmlns="jabber:x:data" type="form"><title>spade:x:metadata</title>{fields}</x>' if fields else ""
    )
    stream.write(
        f'<message type="chat" to={quoteattr(address)}><body>{escape(body)}</body>{form}'
        '<no-store xmlns="urn:xmpp:hints"/></message>'
    )


@asynccontextmanager
async def open_venue(
    coalition: Coalition, state: Path, name: str, speaker: str | None, patience: float, may_interrupt: bool
) -> AsyncIterator[Venue]:
    """Every voice that can be had for testing `name`, logged in until the block ends."""
    venue = Venue(coalition, name, is_fixture(coalition, name), patience)
    async with AsyncExitStack() as exits:
        logins = Logins(venue, state, speaker, exits)
        await logins.assemble()
        if venue.role == "provider":
            if risk := approvals(coalition, name, venue.voices["member"].account):
                venue.risk = risk
            elif not may_interrupt and await logins.anyone_online(coalition.named("coordinator")):
                raise BadInput(
                    f"without {coalition.member_path(name)} the kit can't tell which requests {name} would "
                    "put to a person, and a coordinator may be online; --may-interrupt tests it anyway"
                )
        yield venue
