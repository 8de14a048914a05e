"""A small configuration, as an analysis would draft it."""

from onefold_common.contracts.configuration import (
    Configuration,
    IdentifierType,
    Table,
    TableField,
    UserField,
)


def field(name, data_type="string", identifier_type=None, **more):
    return TableField(
        name=name, data_type=data_type, identifier_type=identifier_type, label=name.title(), **more
    )


SHOP = Configuration(
    identifier_types=(
        IdentifierType(name="code", role="person", suggested_role="person"),
        IdentifierType(name="email", role="email", format="email", suggested_role="email"),
        IdentifierType(name="cookie", role="device", suggested_role="device"),
    ),
    tables=(
        Table(
            name="crm",
            type="user",
            evidence=("Its name says so.",),
            doubtful=True,
            fields=(
                field("code", identifier_type="code"),
                field("mail", identifier_type="email"),
                field("city"),
                field("points", "integer"),
                field("consent", "boolean"),
            ),
        ),
        Table(
            name="newsletter",
            type="user",
            fields=(field("address", identifier_type="email"), field("town")),
        ),
        Table(
            name="events",
            type="event",
            time_column="at",
            fields=(
                field("at", "timestamp"),
                field("user_id", identifier_type="code"),
                field("client", identifier_type="cookie"),
                field("payload", "json"),
            ),
        ),
        Table(name="products", type="unused", fields=(field("sku"), field("city"))),
    ),
    user_model=(
        UserField(name="city", sources=("newsletter.town", "crm.city"), label="City"),
        UserField(name="points", rule="max", sources=("crm.points",), label="Points"),
        UserField(name="consent", rule="all", sources=("crm.consent",), label="Consent"),
    ),
)


def table_of(configuration, name):
    return next(table for table in configuration.tables if table.name == name)


def field_of(configuration, table, name):
    return next(each for each in table_of(configuration, table).fields if each.name == name)


def model_of(configuration):
    return {each.name: each.sources for each in configuration.user_model}


def with_table(configuration, name, /, **changes):
    tables = tuple(
        table.model_copy(update=changes) if table.name == name else table
        for table in configuration.tables
    )
    return configuration.model_copy(update={"tables": tables})
