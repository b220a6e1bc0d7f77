"""That the example passes the kit is tested with the kit."""

import ast

from sutler.agents.launcher.member import open_member
from sutler.agents.launcher.starter import write_starter
from sutler.protocols.tasks import Share, Task
from tests.examples.foreign import SPADE_PROVIDER, spade_provider
from tests.network import serving


def test_it_imports_nothing_of_ours():
    nodes = list(ast.walk(ast.parse(SPADE_PROVIDER.read_text("utf-8"))))
    imports = [ast.unparse(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    assert "import spade" in imports
    assert not [line for line in imports if "sutler" in line or "from ." in line]


async def test_it_serves_our_seeker(tmp_path):
    write_starter(tmp_path, "conformance")
    lines = (tmp_path / "coalition.toml").read_text().splitlines()
    others = ("kit-provider", "kit-depot")
    (tmp_path / "coalition.toml").write_text("\n".join(line for line in lines if not line.startswith(others)))
    (tmp_path / "members" / "seeker.toml").write_text("[substitutes]\ndrone = { tent = 0.5 }")
    tasks = [
        Task("granted", "pump", 2, facts={"purpose": "rescue", "place": "town"}),
        Task("alternative", "drone", 3, facts={"purpose": "rescue", "place": "farm"}),
        Task("unresourced", "pump", 1, facts={"purpose": "survey", "place": "town"}),
    ]
    with serving(tmp_path):
        async with spade_provider(tmp_path, "provider"), open_member(tmp_path, "seeker") as seeker:
            results = await seeker.request(tasks)
            await seeker.release("granted")
            (rest,) = await seeker.request([Task("rest", "pump", 25, facts=tasks[0].facts)])
    assert [result.outcome for result in results] == [task.id for task in tasks]
    assert results[1].grants == [Share("provider", "tent", 3)]
    assert (rest.outcome, rest.grants) == ("partial", [Share("provider", "pump", 20)])
