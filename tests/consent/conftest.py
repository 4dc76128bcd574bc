import pytest

from tests.connectors.connecting import ENV
from tests.consent.teams import team_in


@pytest.fixture(scope="session")
def consent_stack(new_session_stack):
    """It may connect to loopback, where a forge's stand-in listens."""
    return new_session_stack({"AIRSIDE_OUTBOUND_ALLOW": ENV["AIRSIDE_OUTBOUND_ALLOW"]}, ["--no-daemon"])


@pytest.fixture
async def team(consent_stack):
    async with team_in(consent_stack.new_workspace()) as made:
        yield made
