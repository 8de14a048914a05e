"""Yes and no, as people store them."""

from sqlglot import exp

from onefold_common.warehouse.sql import sql

YES = (
    "true", "t", "1", "yes", "y", "on", "x", "si", "sì", "sí", "s", "sim", "ja", "j", "oui", "o",
    "vero", "wahr", "vrai", "verdadero", "verdadeiro", "subscribed", "opted_in", "opt_in",
    "opted in", "opt-in", "optin", "granted", "accepted",
)  # fmt: skip
NO = (
    "false", "f", "0", "no", "n", "off", "nein", "non", "não", "nao", "falso", "falsch", "faux",
    "unsubscribed", "not_subscribed", "never_subscribed", "opted_out", "opt_out", "opted out",
    "opt-out", "optout", "denied", "declined", "refused", "revoked", "withdrawn",
)  # fmt: skip


def as_flag(value: exp.Expr) -> exp.Expr:
    """A boolean, a 0 or 1, or a word for yes or no, as a BOOL. Anything else is NULL."""
    return sql(
        "CASE WHEN @text IN (@yes) THEN TRUE WHEN @text IN (@no) THEN FALSE END",
        text=sql("LOWER(TRIM(CAST(@value AS STRING)))", value=value),
        yes=YES,
        no=NO,
    )
