"""A relay between the agents and their server, on loopback, whose links can be cut."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass


@dataclass(eq=False)
class Link:
    ends: tuple[asyncio.StreamWriter, asyncio.StreamWriter]
    black_hole: bool = False
    """Whether the link has gone dead without either end being told."""

    def reset(self) -> None:
        for end in self.ends:
            end.transport.abort()


class Relay:
    def __init__(self, server_port: int) -> None:
        self._server_port = server_port
        self.links: list[Link] = []

    async def listen(self) -> asyncio.Server:
        return await asyncio.start_server(self._join, "127.0.0.1", 0)

    async def _join(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._server_port)
        except OSError:
            writer.transport.abort()
            return
        link = Link((writer, far_writer))
        self.links.append(link)
        try:
            with suppress(asyncio.CancelledError):
                await asyncio.gather(_carry(link, reader, far_writer), _carry(link, far_reader, writer))
        finally:
            self.links.remove(link)
            link.reset()


async def _carry(link: Link, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while data := await reader.read(65536):
            if not link.black_hole and not writer.is_closing():
                writer.write(data)
    if not link.black_hole:
        link.reset()
