"""The baseline, run as a script: an idiomatic stock SPADE agent that only echoes JSON."""

import json
import os

import spade
from spade.agent import Agent
from spade.behaviour import CyclicBehaviour
from spade.template import Template


class Echo(CyclicBehaviour):
    async def run(self) -> None:
        message = await self.receive(timeout=10)
        if message:
            reply = message.make_reply()
            reply.body = json.dumps({**json.loads(message.body or ""), "move": "grant"})
            reply.set_metadata("performative", "agree")
            await self.send(reply)


class EchoAgent(Agent):
    async def setup(self) -> None:
        echo = Echo()  # type: ignore[no-untyped-call]
        self.add_behaviour(echo, Template(metadata={"protocol": "sutler.resourcing/1"}))


async def main() -> None:
    agent = EchoAgent(os.environ["JID"], os.environ["PASSWORD"], port=int(os.environ["PORT"]))
    await agent.start(auto_register=False)
    print("ready", flush=True)
    await spade.wait_until_finished(agent)


if __name__ == "__main__":
    spade.run(main())  # type: ignore[attr-defined]
