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

# The setting of Table I in Emele et al.: a helicopter is refused because of a volcano, and a jeep offered.
ICELAND = {
    "coalition.toml": """
        name = "eruption"
        resources = ["helicopter", "jeep", "blankets"]
        accounts = ["ada-phone", "bjorn-phone"]

        [attributes]
        purpose = ["transport-relief", "evacuation", "survey"]
        location = ["reykjavik", "vik", "hofn"]
        day = ["thursday", "friday", "saturday"]

        [members]
        field-team = { role = "seeker", organisation = "visitors" }
        coast-guard = { role = "provider", organisation = "hosts" }
        depot = { role = "provider", organisation = "neighbours" }
        ada = { role = "coordinator", organisation = "visitors" }
        bjorn = { role = "coordinator", organisation = "hosts" }
    """,
    "members/field-team.toml": """
        attempts = 2
        abstain = true
        disclosure = { location = 3 }
        substitutes = { helicopter = { jeep = 0.6 } }
    """,
    "members/coast-guard.toml": """
        explain = true
        stock = { helicopter = 3, jeep = 5 }

        [alternatives]
        helicopter = ["jeep"]

        [[rules]]
        name = "any road journey"
        effect = "permit"
        resource = "jeep"

        [[rules]]
        name = "flights that help people"
        effect = "permit"
        resource = "helicopter"
        purpose = ["evacuation", "transport-relief"]

        [[rules]]
        name = "the volcano"
        effect = "forbid"
        resource = "helicopter"
        location = "vik"
        day = "friday"
        reason = "There is a volcanic eruption."
    """,
    "members/depot.toml": """
        stock = { blankets = 400, jeep = 2 }
        rules = [{ name = "no surveys", effect = "permit", purpose = ["evacuation", "transport-relief"] }]
    """,
    **{
        f"members/{name}.toml": f"""
            owner = "{name}-phone@localhost"
            share_with = "coalition"
            interval = 1
            sensors.interruption-cost.rectangles = [[0, 30, 0.5], [60, 100, 0.5]]
            sensors.communication.rectangles = [[20, 90, 1]]
        """
        for name in ("ada", "bjorn")
    },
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
