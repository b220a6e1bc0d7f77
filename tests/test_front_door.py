import subprocess
import sys

import pytest

import sutler
from tests.coalitions import write
from tests.network import serving
from tests.stage import REPAIR


def test_importing_it_loads_nothing_else_and_every_name_is_there():
    script = "import sys, sutler; assert [name for name in sys.modules if 'sutler.' in name] == []"
    subprocess.run([sys.executable, "-c", script], check=True)
    assert all(getattr(sutler, name) for name in sutler.__all__)
    assert issubclass(sutler.BadInput, sutler.SutlerError) and issubclass(sutler.Failure, sutler.SutlerError)


def test_simulate_takes_a_folder(tmp_path):
    write(tmp_path, {"members/crew.toml": 'plan = "plan.csv"', "plan.csv": "id,resource\nt,sandbags"})
    assert [task.outcome for task in sutler.simulate(str(tmp_path)).tasks] == ["granted"]


async def test_each_role_has_its_own_calls(tmp_path):
    with serving(write(tmp_path, {"coalition.toml": ("store = ", "# store = ")})):
        async with (
            sutler.open_member(tmp_path, "yard") as yard,
            sutler.open_member(tmp_path, "crew") as crew,
            sutler.open_member(tmp_path, "olga") as olga,
        ):
            await yard.count("PUMP", 5)
            await yard.add("pump", 2)
            await crew.request([sutler.Task("t", "pump", 6, facts=REPAIR)])
            [booking] = (await yard.stock()).bookings
            await yard.issue(booking.booking, 4)
            pumps = (await yard.stock()).stock[0]
            assert (pumps.on_hand, pumps.reserved, pumps.free) == (3, 2, 1)
            assert (await yard.policy(resource="pump", place="farm"))["red"].effect == "forbid"
            assert [result.outcome for result in await crew.results()] == ["granted"]
            assert len((await crew.why("t")).dialogues) == 1
            assert list(await crew.beliefs()) == ["yard"]
            await olga.observe("interruption-cost", 3)
            assert (await olga.owner()).observations == 1
            for mistake in (yard.add("pump", -1), yard.issue(99), crew.stock(), yard.results()):
                with pytest.raises(sutler.BadInput):
                    await mistake
