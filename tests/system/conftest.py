import pytest

from pitsight.catalog import Catalog
from tests.support.link import Link


@pytest.fixture
def link(system):
    link = Link(system.port)
    yield link
    link.close()


@pytest.fixture
def stored(system):
    """What is in the server's store, read behind its back."""
    return Catalog(system.store())
