"""BigQuery connections, held to what the operator allows each customer."""

from onefold_common.contracts.connections import Connection
from onefold_common.messaging.effects import Refused
from onefold_common.settings import Settings
from onefold_common.warehouse.bigquery.access import Access


def access_for(
    settings: Settings, customer: str, connection: Connection, key: str | None
) -> Access:
    """Checked at every use, so a grant that the operator withdraws stops working."""
    impersonated = connection.service_account if connection.kind == "impersonation" else None
    allowed = {
        "service_account_key": key is not None,
        "impersonation": impersonated in settings.impersonation_for.get(customer, ()),
        "server_credentials": customer in settings.server_credentials_for,
    }
    if not allowed.get(connection.kind):
        raise Refused(
            "forbidden",
            "The operator has not allowed you to use these credentials.",
            "Ask the operator, or connect with a service-account key of your own.",
        )
    return Access(
        connection.project or "",
        key=key,
        impersonate=impersonated,
        endpoint=settings.bigquery_endpoint or None,
    )
