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

from sutler.agents.coalition.public import Coalition
from sutler.agents.conformance.accounts import approvals, candidates
from sutler.agents.conformance.fixture import is_fixture
from sutler.agents.conformance.session import Letter, Session, Voice
from sutler.agents.xmpp.login import find_credentials
from sutler.agents.xmpp.stream import Stream, Unreachable
from sutler.protocols.cases.script import Part
from sutler.protocols.errors import BadInput, Failure
from sutler.server.access import Access, Credentials

STRAGGLERS = 0.1
"""Seconds by which other sessions' presence may trail the server's own reply, as with ejabberd."""
_FORM = "{jabber:x:data}"


class Occupied(Failure):
    """Someone is logged in as the member."""


class Logins:
    def __init__(self, session: Session, state: Path, speaker: str | None, exits: AsyncExitStack) -> None:
        self._session, self._state, self._speaker, self._exits = session, state, speaker, exits
        self._coalition = session.coalition

    async def assemble(self) -> None:
        session, parts = self._session, candidates(self._coalition, self._session.name)
        main: Part = "member"
        if self._speaker:
            role = self._coalition.members[self._speaker].role
            main = "peer" if role == session.role == "coordinator" else "member"
            fitting = {"provider": role == "seeker", "seeker": role == "provider", "coordinator": True}
            if self._speaker == session.name or not fitting[session.role]:
                raise BadInput(f"{self._speaker} can't test {session.name}: name a member that talks to it")
            if session.fixture and parts[main][0] != self._speaker:
                raise BadInput(
                    f"the fixture's cases rely on who speaks: leave out --as, or name {parts[main][0]}"
                )
            parts[main] = [self._speaker]
        await self._join_agent()
        await self._fill(main, parts.pop(main))
        if main not in session.voices and (self._speaker or session.role != "coordinator"):
            raise self._no_one(main)
        for part, accounts in parts.items():
            await self._fill(part, accounts)
        if not session.voices.keys() & {"member", "peer"}:
            raise self._no_one(main)
        if member := session.voices.get("member"):
            self._adopt("twin", member.account, await self._log_in(member.account))

    async def anyone_online(self, names: tuple[str, ...]) -> bool:
        """Or might be, for all that the kit can tell."""
        try:
            return any([await _online(await self._log_in(name)) for name in names])
        except Failure:
            return True

    def _no_one(self, part: Part) -> BadInput:
        why = self._session.absences.get(part, "the coalition has no member that talks to it")
        return BadInput(f"the kit tests {self._session.name} by speaking as another member, but {why}")

    async def _fill(self, part: Part, accounts: list[str]) -> None:
        session, obstacles = self._session, []
        taken = {voice.account for voice in session.voices.values()}
        for account in (account for account in accounts if account not in taken):
            try:
                stream = await self._log_in(account)
                if account in self._coalition.members and await _online(stream):
                    raise Occupied(f"{account} is online (stop it first)")
            except Unreachable:
                raise
            except Failure as error:
                if session.fixture and isinstance(error, Occupied):
                    raise BadInput(f"{error}: the fixture takes one run of the kit at a time") from None
                obstacles.append(str(error))
                continue
            if session.is_present(part):
                stream.write("<presence/>")
                await stream.answers(stream.boundjid.domain)
            self._adopt(part, account, stream)
            return
        if obstacles:
            session.absences[part] = "; ".join(list(dict.fromkeys(obstacles))[:3])

    async def _join_agent(self) -> None:
        name = self._session.name
        try:
            stream = await self._log_in(name)
        except Unreachable:
            raise
        except Failure as error:
            self._session.absences["self"] = f"commands need {name}'s own login: {error}"
            return
        if not await _online(stream):
            raise Failure(
                f"nothing is logged in as {self._session.address} with available presence: start the "
                "agent first. If it is running, use Prosody, since the embedded server shows no presence."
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
                self._session.mail.put_nowait(Letter(part, message["from"].full, message["body"], metadata))

        stream.add_event_handler("message", heard)
        self._session.voices[part] = Voice(account, partial(_send, stream))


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
async def open_session(
    coalition: Coalition,
    state: Path,
    name: str,
    speaker: str | None,
    reply_timeout: float,
    may_interrupt: bool,
) -> AsyncIterator[Session]:
    """Every voice that can be had for testing `name`, logged in until the block ends."""
    session = Session(coalition, name, is_fixture(coalition, name), reply_timeout)
    async with AsyncExitStack() as exits:
        logins = Logins(session, state, speaker, exits)
        await logins.assemble()
        if session.role == "provider":
            if risk := approvals(coalition, name, session.voices["member"].account):
                session.risk = risk
            elif not may_interrupt and await logins.anyone_online(coalition.named("coordinator")):
                raise BadInput(
                    f"without {coalition.member_path(name)} the kit can't tell which requests {name} would "
                    "put to a person, and a coordinator may be online; --may-interrupt tests it anyway"
                )
        yield session
