"""Machines for tests: network namespaces that reach each other and nothing else."""

import os
import shutil
import subprocess
from contextlib import ExitStack, contextmanager

import pytest

from tests.network import SUTLER, wait_for

IP = shutil.which("ip", path=f"{os.environ['PATH']}:/usr/sbin")


class Machine:
    """A namespace that lives as long as its holder, which ends when our end of its input closes."""

    def __init__(self, stack, logs):
        self._stack, self._logs, self._count = stack, logs, 0
        holder = ["unshare", "--net", "sh", "-c", "echo; cat"]
        process = stack.enter_context(subprocess.Popen(holder, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        assert process.stdout.readline()
        self.pid = process.pid
        self.enter = ["nsenter", f"--net=/proc/{self.pid}/ns/net"]
        self.ip("link set lo up")

    def ip(self, words):
        subprocess.run([*self.enter, IP, *words.split()], check=True)

    def run(self, *command, status=0, **options):
        command = [*self.enter, *map(str, command)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
        assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stdout + done.stderr
        return done

    def sutler(self, *arguments, **options):
        return self.run(SUTLER, *arguments, **options)

    def start(self, *command):
        """A process that is ended with the test. Its output goes to the file `process.log`."""
        self._count += 1
        log = self._logs / f"{self.pid}-{self._count}.log"
        with log.open("w") as output:
            process = subprocess.Popen([*self.enter, *map(str, command)], stdout=output, stderr=output)
        process.log = log
        self._stack.callback(process.wait, 20)
        self._stack.callback(process.terminate)
        return process


def says(process, text):
    """Wait until the process has written the text."""
    wait_for(lambda: process.poll() is not None or text in process.log.read_text())
    assert text in process.log.read_text(), process.log.read_text()


@contextmanager
def machines(count, logs):
    if not IP or subprocess.run(["unshare", "--net", "--mount", "true"], capture_output=True).returncode:
        pytest.skip("needs iproute2, and the privilege to make namespaces")
    with ExitStack() as stack:
        yield [Machine(stack, logs) for _ in range(count)]


class Switch:
    """Joins machines as 192.0.2.1, 192.0.2.2 and so on. When it is cut, packets vanish with no error."""

    def __init__(self, hub, *ends):
        self._hub = hub
        hub.ip("link add switch up type bridge")
        for number, machine in enumerate(ends, 1):
            hub.ip(f"link add port{number} up master switch type veth peer name wire netns {machine.pid}")
            machine.ip(f"link set wire address 02:00:00:00:00:0{number} up")
            machine.ip(f"address add 192.0.2.{number}/24 dev wire")
            for other in range(1, len(ends) + 1):
                machine.ip(f"neighbour add 192.0.2.{other} lladdr 02:00:00:00:00:0{other} dev wire")

    def cut(self):
        self._hub.ip("link set port1 nomaster")

    def heal(self):
        self._hub.ip("link set port1 master switch")
