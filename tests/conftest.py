import pytest
from mock_server import MockServer
from user import User


@pytest.fixture
def server():
    """A mock model server. Set `server.respond` to script it."""
    with MockServer() as running:
        yield running


@pytest.fixture
def user(tmp_path):
    """A person at a terminal with an empty home and no agent tool. `user.install(server, "pi")` gives them one."""
    person = User(tmp_path)
    yield person
    person.leave()
