"""BigQuery's failures in plain words.

Google's messages can quote a row ("Bad int64 value: ...") or a literal of the query. They are
only ever matched against the patterns here, never passed on and never chained.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from google.api_core import exceptions as api
from google.auth import exceptions as auth
from requests import RequestException

from onefold_common.errors import BadInput, OnefoldError, Outage, OverBudget
from onefold_common.warehouse.bigquery.roles import ROLES

SUPERSEDED = "onefold: superseded"  # raised by a publication's guard

_CALL_ERRORS = (api.GoogleAPIError, auth.GoogleAuthError, RequestException, ConnectionError)
_PASSING = {
    "backendError", "internalError", "badGateway", "jobBackendError", "jobInternalError",
    "tableUnavailable",
}  # fmt: skip
_THROTTLED = {"rateLimitExceeded", "jobRateLimitExceeded"}
_COLLISION = re.compile(r"(Transaction is aborted|Could not serialize access).* concurrent update")
_NOT_FOUND = re.compile(r"Not found: (Table|Dataset|Project) ([\w.:-]+)")
_DENIED_ON = re.compile(r"Access Denied: (Table|Dataset|Project) ([\w.:-]+):")
_CLOUD_CONSOLE = "in the Google Cloud console"


class Passing(Outage):
    """The job failed and changed nothing; the same statement may succeed as a new job."""


class Denied(BadInput):
    """A permission is missing."""


class Missing(BadInput):
    """No such project, dataset or table."""


class Duplicate(BadInput):
    """The job, dataset or table exists already."""


class Stale(OnefoldError):
    """The table's metadata changed after it was read."""


class Rejected(BadInput):
    """BigQuery will not run this statement on this data."""


class NeedsPartitionFilter(Rejected):
    """A table under the query requires a filter on its partition column."""


class TooManyPartitions(Rejected):
    """One job would write more than 4,000 partitions, or the table would pass 10,000."""


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except _CALL_ERRORS as error:
        raise _of_call(error) from None


def may_pass(error: Exception) -> bool:
    return isinstance(error, _CALL_ERRORS) and isinstance(_of_call(error), Outage)


def _of_call(error: Exception) -> OnefoldError:
    if isinstance(error, api.RetryError):
        error = error.cause
    if isinstance(error, auth.DefaultCredentialsError):
        return BadInput(
            "There are no Google credentials on this machine.",
            "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS.",
        )
    if isinstance(error, api.Unauthorized) or (
        isinstance(error, auth.RefreshError) and not error.retryable
    ):
        return BadInput(
            "Google did not accept the connection's credentials.",
            "Check that the key has not been deleted or disabled. To impersonate an account, "
            "the server needs roles/iam.serviceAccountTokenCreator on it.",
        )
    if not isinstance(error, api.GoogleAPICallError) or error.code is None:
        return Outage("BigQuery cannot be reached.", "Try again in a few minutes.")
    if isinstance(error, api.PreconditionFailed):
        return Stale("Something else changed the table at the same moment.", "Try again.")
    if error.errors and isinstance(error.errors[0], Mapping):
        return explain(error.errors[0])
    reasons = {403: "accessDenied", 404: "notFound", 409: "duplicate", 429: "rateLimitExceeded"}
    return explain({"reason": "backendError" if error.code >= 500 else reasons.get(error.code, "")})


def explain(failure: Mapping[str, str], job_id: str | None = None) -> OnefoldError:
    """What an ErrorProto means for the person who reads it."""
    reason, message = failure.get("reason", ""), failure.get("message", "")
    details = f"See job {job_id} in BigQuery's job history for the details." if job_id else ""
    if reason in _THROTTLED:
        return Passing("BigQuery is limiting this project's rate of requests.", "Try again soon.")
    if reason in _PASSING:
        return Passing("BigQuery had a fault of its own.", "Try again in a few minutes.")
    match reason:
        case "accessDenied":
            return _denied(message)
        case "notFound":
            named = _NOT_FOUND.match(message)
            what = f"{named[1].lower()} {named[2]}" if named else "such project, dataset or table"
            return Missing(f"BigQuery has no {what}.", "Check its name and its location.")
        case "duplicate":
            return Duplicate("That already exists in BigQuery.")
        case "bytesBilledLimitExceeded":
            return OverBudget("BigQuery stopped a query that would have passed its byte limit.")
        case "quotaExceeded":
            return OnefoldError(
                "The project has used up one of its BigQuery quotas.",
                f"Raise it under IAM & Admin > Quotas, or wait for it to refill. {details}".strip(),
            )
        case "billingNotEnabled":
            return BadInput("Billing is off for this project.", f"Turn it on {_CLOUD_CONSOLE}.")
        case "accessNotConfigured":
            return BadInput("The project's BigQuery API is off.", f"Turn it on {_CLOUD_CONSOLE}.")
        case "stopped":
            return OnefoldError("The job was cancelled in BigQuery.", "Run it again.")
    return _of_statement(reason, message, details)


def _of_statement(reason: str, message: str, details: str) -> OnefoldError:
    if _COLLISION.match(message) or message.startswith("Query error: Transaction is aborted"):
        return Passing("Another job was changing the same table.", "Try again.")
    if message.removeprefix("Query error: ").startswith(SUPERSEDED):
        return Outage("Another run published first, so this one changed nothing.", "Run it again.")
    if message.startswith("Cannot query over table") and "partition elimination" in message:
        return NeedsPartitionFilter(
            "A table under this query requires a partition filter that onefold cannot reach.",
            "Select the partition column in the view, or filter on it there.",
        )
    if "too many partitions" in message.lower():
        return TooManyPartitions("The rows span more days than a BigQuery table can hold.", details)
    if reason in ("resourcesExceeded", "responseTooLarge", "billingTierLimitExceeded", "timeout"):
        return Rejected("A query was too large for BigQuery.", details)
    return Rejected(
        "BigQuery rejected a query. Its message is withheld, because it may quote your data.",
        details,
    )


def _denied(message: str) -> Denied:
    if "policy tag" in message:
        return Denied("A column is under a policy tag that this connection may not read.")
    named = _DENIED_ON.match(message)
    where = f" on {named[1].lower()} {named[2]}" if named else ""
    if "permission to query table" in message:
        message = "bigquery.tables.getData"
    for permission in re.findall(r"bigquery\.\w+\.\w+", message):
        if permission in ROLES:
            return Denied(
                f"The connection lacks the permission {permission}{where}.",
                f"Grant it {ROLES[permission]}.",
            )
    return Denied(f"BigQuery denied access{where}.", "Check the connection's permissions.")
