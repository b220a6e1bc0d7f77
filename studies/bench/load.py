"""A light client that keeps a number of requests in flight, and times each reply."""

import asyncio
import time
from collections.abc import Sequence

import msgspec

from sutler.agents.runtime.context import new_id
from sutler.agents.xmpp.stanzas import stanza
from sutler.agents.xmpp.stream import Stream
from sutler.protocols.codec import Envelope, Message
from sutler.protocols.errors import Failure
from sutler.protocols.resourcing import RESOURCING, Request
from sutler.server.access import Credentials

REPLY_TIMEOUT = 120
_read = msgspec.json.Decoder(Envelope).decode


class Load:
    def __init__(self, credentials: Credentials) -> None:
        self._credentials = credentials
        self._stream = Stream(f"{credentials.jid}/load", self._replied, self._refill)
        self._waiting: list[tuple[str, str]] = []
        self._sent: dict[str, float] = {}
        self._latencies: list[float] = []
        self._window = 0
        self._done: asyncio.Future[None] = asyncio.Future()

    async def __aenter__(self) -> "Load":
        await self._stream.log_in(self._credentials)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stream.hang_up(grace=0.5)

    def prepare(self, address: str, requests: Sequence[Request]) -> None:
        """Write the stanzas beforehand, so that sending costs next to nothing."""
        ids = [new_id(time.time()) for _ in requests]
        messages = (
            Message(RESOURCING.name, id, 0, request) for id, request in zip(ids, requests, strict=True)
        )
        self._waiting = [(message.dialogue, stanza(address, message)) for message in messages][::-1]

    async def run(self, in_flight: int) -> list[float]:
        """The seconds that each prepared request took to be granted."""
        self._window, self._latencies, self._done = in_flight, [], asyncio.Future()
        self._refill()
        try:
            await asyncio.wait_for(self._done, REPLY_TIMEOUT)
        except TimeoutError:
            raise Failure(f"{len(self._sent)} requests got no reply") from None
        return self._latencies

    def _replied(self, sender: str, body: str) -> None:
        reply = _read(body)
        self._latencies.append(time.perf_counter() - self._sent.pop(reply.dialogue))
        if reply.move != "grant" and not self._done.done():
            self._done.set_exception(Failure(f"the benchmark expects grants, but got {body}"))

    def _refill(self) -> None:
        if self._done.done() or not self._window:
            return
        batch = [self._waiting.pop() for _ in range(min(self._window - len(self._sent), len(self._waiting)))]
        if batch:
            now = time.perf_counter()
            self._sent.update((id, now) for id, _ in batch)
            self._stream.write("".join(text for _, text in batch))
        elif not self._sent:
            self._done.set_result(None)
