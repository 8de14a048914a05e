"""The configuration's terms in a marketer's words."""

from datetime import datetime

from phonenumbers import SUPPORTED_REGIONS

from onefold_common.contracts.columns import DataType
from onefold_common.contracts.configuration import Format, Role, Rule, TableType
from onefold_common.contracts.connections import ConnectionKind
from onefold_common.contracts.runs import RunKind, SetAsideReason

STEPS = {
    1: "Classify Tables",
    2: "User Identifiers",
    3: "User Model",
    4: "Event Mapping",
    5: "Review & Activate",
}
TABLE_TYPES: dict[TableType, str] = {"user": "User", "event": "Event", "unused": "Unused"}
ROLES: dict[Role, str] = {
    "person": "Person",
    "email": "Email",
    "device": "Device",
    "object": "Object",
}
ROLE_MEANINGS: dict[Role, str] = {
    "person": "A customer, account or loyalty id, or a phone. Rows that share an id are one "
    "person; a phone counts for less, since households share them.",
    "email": "An email address. Rows that share one are one person, unless it is a shared login.",
    "device": "A cookie or app id. It ties visits to a person, but never joins two people.",
    "object": "An order or case number. It ties rows to a person, but never joins two people.",
}
FORMATS: dict[Format, str] = {
    "text": "Exact text",
    "email": "Email address",
    "phone": "Phone number",
    "salesforce_id": "Salesforce id",
    "ga_client_id": "Google Analytics id",
}
RULES: dict[Rule, str] = {
    "priority": "First source wins",
    "latest": "Most recent",
    "earliest": "Oldest",
    "most_frequent": "Most frequent",
    "min": "Lowest",
    "max": "Highest",
    "sum": "Total",
    "any": "Yes if any",
    "all": "Yes only if all",
    "list": "Keep all values",
}
RULE_MEANINGS: dict[Rule, str] = {
    "priority": "The first source that has a value gives it.",
    "latest": "The newest row wins, whatever its source.",
    "earliest": "The oldest row wins, whatever its source.",
    "most_frequent": "The value that occurs most often wins.",
    "min": "The smallest number or earliest date wins.",
    "max": "The largest number or latest date wins.",
    "sum": "Adds all the values up.",
    "any": "One yes is enough.",
    "all": "One no wins, which is right for consent.",
    "list": "Keeps each different value, as a list.",
}
DATA_TYPES: dict[DataType | None, str] = {
    "string": "Text",
    "integer": "Whole number",
    "float": "Number",
    "decimal": "Number",
    "boolean": "Yes or no",
    "date": "Date",
    "datetime": "Date and time",
    "timestamp": "Date and time",
    "time": "Time of day",
    "bytes": "Binary",
    "json": "JSON",
    "struct": "Group of values",
    "other": "Other",
    None: "",
}
REGIONS = sorted(SUPPORTED_REGIONS)  # named by the browser

EXAMPLE_TIME = datetime(2026, 12, 31, 14, 30)
TIME_FORMATS = [
    date + time
    for date in ("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y")
    for time in ("", " %H:%M", " %H:%M:%S")
]
CONNECTION_KINDS: dict[ConnectionKind, str] = {
    "service_account_key": "BigQuery, with a service-account key",
    "impersonation": "BigQuery, acting as a service account",
    "server_credentials": "BigQuery, with this server's credentials",
    "local": "Files on this server",
}
RUN_KINDS: dict[RunKind, str] = {
    "first": "First reconciliation",
    "history": "History load",
    "update": "Update",
    "rebuild": "Rebuild",
}
SET_ASIDE_REASONS: dict[SetAsideReason, str] = {
    "many_strong_values": "Used by many customers",
    "many_devices": "Seen on many devices",
    "shared_login": "Shared login",
    "many_people": "Used by many people",
    "contested": "Shared by different people",
    "oversized": "Profile too large",
    "blocked": "Blocked by you",
}
