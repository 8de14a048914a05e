import pytest

from onefold_common.errors import BadInput
from onefold_common.sealed_junk import JunkSeal
from onefold_common.settings import Settings
from tests.state.shop import SHOP


def seal(secret="a", customer="acme"):
    return JunkSeal(Settings(secret_key=secret * 32), customer)


@pytest.mark.parametrize("other", [seal(secret="b"), seal(customer="rival")])
def test_junk_that_cannot_be_opened_stops_a_run_but_not_a_page(other):
    email = SHOP.identifier_types[1].model_copy(update={"junk_values": ("tïll@shop.it",)})
    stored = SHOP.model_copy(update={"identifier_types": (seal().sealed(email),)})
    assert seal().for_engine(stored).identifier_types == (email,)
    assert other.opened(stored) == stored
    with pytest.raises(BadInput, match="junk values of email"):
        other.for_engine(stored)
