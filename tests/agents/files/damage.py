"""Seeded damage to a file, for fuzzing its loader."""

import random

from sutler.agents.files.text import printable
from sutler.protocols.errors import BadInput

SPLINTERS = [
    *(sign.encode() for sign in "\"',;\t\n\r\0\x1b\u202e#=[]{}.\\-é٢"),
    *(b"\xff", b'"""', b"9" * 5000, b"1e999", b"nan", b" April ", b"[[a]]", b"1,000"),
]


def damaged(content, seed):
    chance = random.Random(seed)
    for _ in range(chance.randint(1, 3)):
        start, source = chance.randrange(len(content)), chance.randrange(len(content))
        patch = chance.choice([b"", chance.choice(SPLINTERS), content[source : source + 12]])
        content = content[:start] + patch + content[start + chance.choice([0, 1, 6]) :]
    return content


def fuzz(load, path, content, seeds):
    """Returns what loaded. Everything else must be refused with safe messages that name the file."""
    loaded = []
    for seed in range(seeds):
        path.write_bytes(damaged(content, seed))
        try:
            loaded.append(load(path))
        except BadInput as error:
            assert error.problems
            assert all(text.startswith(str(path)) and printable(text) == text for text in error.problems)
    assert len(loaded) < seeds
    return loaded
