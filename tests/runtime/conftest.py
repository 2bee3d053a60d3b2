import pytest

from tests.support.kafka import new_prefix, running_broker
from tests.support.live import LIVE, opener


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    """A test that kills it must start it again."""
    with running_broker(tmp_path_factory.mktemp("kafka")) as broker:
        yield broker


@pytest.fixture
def prefix():
    return new_prefix()


@pytest.fixture(params=LIVE)
def live(request):
    return opener(request.param, request)
