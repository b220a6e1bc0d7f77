"""Serve until standard input closes. `sutler.server.base` describes what is said on it."""

import asyncio
import json
import os
import ssl
import sys
from types import SimpleNamespace
from typing import Any, cast

import uvloop
from loguru import logger
from pyjabber import AppConfig

from sutler.server.fallback.router import StanzaRouter
from sutler.server.fallback.stream import Connection
from sutler.server.litter import remove_upload_folder


async def serve(domain: str, address: str, port: str, identity: str) -> None:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(identity)
    AppConfig.app_config = cast(Any, SimpleNamespace(host=domain, ssl_context=context, plugins=[]))
    router = StanzaRouter(domain)
    listener = await asyncio.get_running_loop().create_server(
        lambda: Connection(router), address, int(port), backlog=1024, start_serving=False
    )
    while line := await asyncio.to_thread(sys.stdin.buffer.readline):
        router.set_passwords(json.loads(line)["passwords"])
        await listener.start_serving()
        print("ready", flush=True)
    os._exit(0)  # nothing is stored, so there is nothing to finish


if __name__ == "__main__":
    remove_upload_folder()
    logger.remove()  # pyjabber logs every connection
    logger.add(sys.stderr, level="WARNING", diagnose=False)
    uvloop.run(serve(*sys.argv[1:]))
