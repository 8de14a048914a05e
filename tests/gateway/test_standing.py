"""Where a customer stands when a service has not heard of their activation."""

from datetime import timedelta
from types import SimpleNamespace

import pytest

from onefold_common.contracts.envelope import now
from onefold_common.contracts.resolution import ResolutionView
from onefold_common.contracts.wizard import Activate, WizardView
from onefold_gateway.api.onboarding import retry
from onefold_gateway.api.status import status_of
from onefold_gateway.problems import HttpProblem
from onefold_gateway.workspace import Workspace
from tests.state.desk import WizardDesk


def activated(minutes_ago, heard):
    desk = WizardDesk().drafted()
    desk.ask(Activate, time=now() - timedelta(minutes=minutes_ago))
    views = {WizardView: desk.view}
    if heard:
        views[ResolutionView] = ResolutionView(datasource=desk.view.source.id, stage="preparing")

    async def view(kind, _):
        return views.get(kind, kind())

    return Workspace(SimpleNamespace(view=view), SimpleNamespace(customer="acme"), None)


async def test_an_activation_that_nobody_takes_up_counts_as_failed_until_somebody_does():
    assert (await status_of(activated(29, heard=False))).failure is None
    assert (await status_of(activated(31, heard=True))).failure is None
    late = activated(31, heard=False)
    assert "Nothing was heard" in (await status_of(late)).failure.cause
    with pytest.raises(HttpProblem, match="No run has started"):
        await retry(late)
