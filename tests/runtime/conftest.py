import pytest

from tests.support.kafka import new_prefix, running_broker


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    """A test that kills it must start it again."""
    with running_broker(tmp_path_factory.mktemp("kafka")) as broker:
        yield broker


@pytest.fixture
def prefix():
    return new_prefix()
