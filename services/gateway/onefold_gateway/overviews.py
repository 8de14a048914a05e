"""The home page's figures, which are counts only, read once for each finished run."""

from collections.abc import Hashable
from typing import Annotated

from fastapi import Depends, Request

from onefold_common.contracts.profiles import Overview
from onefold_common.profiles.overview import read_overview
from onefold_gateway.workspace import Workspace


class Overviews:
    """Reading one scans the identity tables, which BigQuery bills."""

    def __init__(self) -> None:
        self._latest: dict[str, tuple[Hashable, Overview]] = {}

    async def of(self, workspace: Workspace) -> Overview:
        runs, customer = (await workspace.standing()).resolution, workspace.user.customer
        # A run under way, or one that failed, may have published without saying so.
        settled = runs.runs and not (runs.running or runs.failure)
        state = (runs.datasource, runs.runs[0].started_at) if settled else None
        known_state, known = self._latest.get(customer, (None, None))
        if known and state and state == known_state:
            return known
        overview = await workspace.in_profiles(read_overview)
        self._latest[customer] = state, overview
        return overview


async def _shared(request: Request) -> Overviews:
    overviews: Overviews = request.app.state.overviews
    return overviews


SharedOverviews = Annotated[Overviews, Depends(_shared)]
