"""Yes and no, as people store them."""

from sqlglot import exp

from onefold_common.contracts.columns import DataType
from onefold_common.warehouse.fields import as_text
from onefold_common.warehouse.sql import sql

YES = (
    "true", "t", "1", "1.0", "yes", "y", "on", "x", "si", "sì", "sí", "s", "sim", "ja", "j", "oui",
    "o", "vero", "wahr", "vrai", "verdadero", "verdadeiro", "subscribed", "opted_in", "opt_in",
    "opted in", "opt-in", "optin", "granted", "accepted",
)  # fmt: skip
NO = (
    "false", "f", "0", "0.0", "no", "n", "off", "nein", "non", "não", "nao", "falso", "falsch",
    "faux", "unsubscribed", "not_subscribed", "never_subscribed", "opted_out", "opt_out",
    "opted out", "opt-out", "optout", "denied", "declined", "refused", "revoked", "withdrawn",
)  # fmt: skip


def as_flag(value: exp.Expr, data_type: DataType = "string") -> exp.Expr:
    """A boolean, a 0 or 1, or a word for yes or no, as a BOOL. Anything else is NULL."""
    if data_type == "boolean":
        return value
    return sql(
        "CASE WHEN @text IN (@yes) THEN TRUE WHEN @text IN (@no) THEN FALSE END",
        text=sql("LOWER(TRIM(@text))", text=as_text(value, data_type)),
        yes=YES,
        no=NO,
    )
