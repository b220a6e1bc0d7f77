import json

from sutler.agents.runtime.renaming import Renaming, rewrite
from tests.agents.test_operation import Operation


def names_in(value, path):
    """Each key, and each text that is a name, with where it stands."""
    if isinstance(value, str):
        yield value, path
    for key, item in value.items() if isinstance(value, dict) else ():
        yield key, path
        yield from names_in(item, f"{path}.{key}")
    for item in value if isinstance(value, list) else ():
        yield from names_in(item, path)


def test_no_field_keeps_an_old_name(tmp_path):
    operation = Operation(tmp_path, seed=4)
    operation.play(70, faults=False)
    coalition = operation.coalition
    members, organisations, resources, places, purposes = (
        {name: f"new-{name}" for name in names}
        for names in (
            coalition.members,
            coalition.organisations,
            coalition.resources,
            coalition.attributes["place"].values,
            coalition.attributes["purpose"].values,
        )
    )
    addresses = {f"{name}@localhost": f"{name}@new.test" for name in (*members, *coalition.accounts)}
    renaming = Renaming(members, organisations, resources, {"place": places, "purpose": purposes}, addresses)
    old, kept = {*members, *organisations, *resources, *places, *purposes}, set()
    for core in operation.cores.values():
        core.stop()
        journal = core.context.journal
        journal.commit()
        rewrite(journal, renaming)
        for (table,) in journal.connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'"):
            for key, body in journal.connection.execute(f"SELECT key, body FROM {table}"):
                found = names_in([key.split(), json.loads(body)], table)
                kept |= {path for name, path in found if name in old or "@localhost" in name}
    assert not kept
