import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from sutler.server.litter import remove_upload_folder

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_temporary_folder():
    """For what stock SPADE agents, and processes that a test kills, leave behind."""
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("TMPDIR", folder)
        yield
    remove_upload_folder()


@pytest.fixture(scope="session")
def shared():
    """The folder of public data and reference files that may sit beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("no reference data beside the checkout")
    return folder
