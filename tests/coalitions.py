"""Small coalitions for tests, written to disk as a user would."""

from textwrap import dedent

from sutler.agents.coalition.public import load_coalition
from sutler.agents.launcher.roles import load_config

FLOOD = {
    "coalition.toml": """
        name = "flood"
        resources = ["pump", "boat", "sandbags"]
        accounts = ["olga-phone", "visitor"]

        [attributes]
        purpose = ["rescue", "repair", "survey"]
        place = ["dike", "town", "farm"]
        day = { type = "date" }

        [members]
        crew = { role = "seeker", organisation = "red" }
        rival = { role = "seeker", organisation = "blue" }
        yard = { role = "provider", organisation = "green" }
        store = { role = "provider", organisation = "blue" }
        olga = { role = "coordinator", organisation = "green" }
        piet = { role = "coordinator", organisation = "red" }
    """,
    "members/crew.toml": """
        [disclosure]
        place = 4

        [substitutes]
        pump = { sandbags = 0.5 }
    """,
    "members/rival.toml": "",
    "members/yard.toml": """
        explain = true
        coordinator = "olga"

        [stock]
        pump = 3
        boat = 2
        sandbags = 100

        [alternatives]
        pump = ["sandbags"]

        [[rules]]
        name = "work, not surveys"
        effect = "permit"
        purpose = ["rescue", "repair"]

        [[rules]]
        name = "no power at the farm"
        effect = "forbid"
        resource = "pump"
        place = "farm"
        reason = "The farm has no power."

        [[rules]]
        name = "boats in town"
        effect = "ask"
        resource = "boat"
        place = "town"
    """,
    "members/store.toml": """
        [stock]
        sandbags = 50

        [[rules]]
        name = "anything"
        effect = "permit"
    """,
    "members/olga.toml": """
        owner = "olga-phone@localhost"
        share_with = "coalition"
        serves = "coalition"
    """,
    "members/piet.toml": """
        share_with = "coalition"
    """,
}


def write(folder, changes=(), base=FLOOD):
    """Write the coalition. A change is a file's new text, or an (old, new) pair to replace in it."""
    files = {name: dedent(text) for name, text in base.items()}
    for name, change in dict(changes).items():
        if isinstance(change, tuple):
            assert change[0] in files[name]
            files[name] = files[name].replace(*change)
        else:
            files[name] = dedent(change)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def load(folder, *names):
    """The coalition, and the private files of these members or of all."""
    coalition = load_coalition(folder)
    return coalition, {name: load_config(coalition, name) for name in names or coalition.members}
