"""The service alone, with this side playing the wizard and the registry."""

from datetime import UTC, datetime, timedelta

from onefold_common.contracts.configuration import Configuration
from onefold_common.contracts.connections import Datasource
from onefold_common.contracts.registry import SchemaChanged
from onefold_common.contracts.wizard import StartedOver
from tests.cli.conftest import configuration

CONFIGURATION = Configuration.model_validate(configuration())
EDITOR = {"customer": "c", "actor": "ed", "role": "editor"}


def source(generation=1):
    return Datasource(
        connection_id="local", dataset="shop", id=f"d{generation}", generation=generation
    )


def about(generation=1):
    return {"customer": "c", "datasource": f"d{generation}", "source": source(generation)}


def schema(version=1, *changes, generation=1, configuration=CONFIGURATION, **more):
    return SchemaChanged(
        **about(generation),
        configuration=configuration,
        version=version,
        author="ed",
        changes=changes or ("activated",),
        **more,
    )


def started_over(generation=1):
    return StartedOver(**about(generation), actor="ed")


def days_ago(days):
    return datetime.now(UTC) - timedelta(days=days)
