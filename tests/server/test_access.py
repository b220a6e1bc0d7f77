from concurrent.futures import ThreadPoolExecutor

import pytest
from rich.pretty import pretty_repr

from sutler.protocols.errors import BadInput, Failure
from sutler.server.access import Access, Credentials


def test_credentials_do_not_show_their_password():
    credentials = Credentials("ana@relief.test", "hunter2", "127.0.0.1", 5222, None)
    assert "hunter2" not in f"{credentials} {credentials!r} {pretty_repr(credentials)}"


def test_looking_creates_nothing(tmp_path):
    access = Access(tmp_path / "state")
    assert (access.address(), access.serving()) == (None, False)
    assert not access.state.exists()


def test_everyone_gets_the_same_password_until_it_is_changed(tmp_path):
    access = Access(tmp_path / "state")
    with ThreadPoolExecutor(8) as pool:
        (password,) = set(pool.map(access.ensure_password, ["ana"] * 8))
    assert password != access.change_password("ana") == access.ensure_password("ana")
    assert (access.state / ".gitignore").read_text() == "*\n"


def test_an_empty_password_is_never_served(tmp_path):
    access = Access(tmp_path)
    access.ensure_password("ana")
    access.password_file("ana").write_text("\n")
    with pytest.raises(Failure, match="no usable password"):
        access.ensure_password("ana")


@pytest.mark.parametrize("name", ["", "..", "a/b", "a b", "a@b", "ana\n", "x" * 64])
def test_a_name_that_is_no_account_is_refused(tmp_path, name):
    with pytest.raises(BadInput):
        Access(tmp_path).ensure_password(name)


def test_a_state_folder_that_cannot_be_made_is_explained(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(Failure, match="Can't use"):
        Access(tmp_path / "file").ensure_password("ana")
