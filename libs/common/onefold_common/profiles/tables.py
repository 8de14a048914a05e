"""The names and columns of a target's relations. docs/identity.md describes each."""

from onefold_common.warehouse.literals import Shape

USERS_VIEW = "bpp_users"
MERGES_VIEW = "bpp_merges"
SCHEMA_VIEW = "bpp_schema_info"

STATE = "state"
LOADS = "loads"
LINKS = "links"
NOTES = "notes"
MERGES = "merges"
SCHEMA_INFO = "schema_info"
INBOX = "inbox"
OVERRULES = "overrules"
ERASED = "erased"
ERASED_KEYS = "erased_keys"

KEY_COLUMN = "_bpp_key"

# INT and SMALLINT are INT64 on BigQuery, and narrower on DuckDB.
SHAPES: dict[str, Shape] = {
    STATE: {"revision": "INT64", "piece": "INT64", "text": "STRING"},
    LOADS: {"number": "INT64"},
    NOTES: {
        "node": "INT64",
        "type": "SMALLINT",
        "bpp_user_id": "INT64",
        "component": "INT64",
        "reason": "STRING",
    },
    MERGES: {"retired_id": "INT64", "bpp_user_id": "INT64"},
    SCHEMA_INFO: {
        "table_name": "STRING",
        "table_type": "STRING",
        "field_name": "STRING",
        "data_type": "STRING",
        "label": "STRING",
        "description": "STRING",
        "visible": "BOOL",
        "identifier_type": "STRING",
    },
    INBOX: {
        "id": "STRING",
        "sent": "INT64",
        "verdict": "STRING",
        "type_name": "STRING",
        "value": "STRING",
    },
    OVERRULES: {"verdict": "STRING", "type_name": "STRING", "value": "STRING"},
    ERASED: {"scope": "INT64", "digest": "STRING", "bystander": "BOOL"},
    ERASED_KEYS: {"key": "INT64"},
}


def stamped_view(table: str) -> str:
    return f"{table}_bpp"
