"""A time column's values as instants, however they are stored."""

from sqlglot import exp

from onefold_common.contracts.columns import DataType
from onefold_common.warehouse.sql import sql

# A number's size tells its unit. The ranges meet nowhere between 1973 and 5138.
# The smallest are a spreadsheet's days and Julian days, from 1970 (25569, 2440588) to 2099.
_FROM_NUMBER = """
    CASE WHEN @n BETWEEN 100000000000000 AND 99999999999999999 THEN @n
         WHEN @n > 99999999999999999 THEN DIV(@n, 1000)
         WHEN @n BETWEEN 19000101000000 AND 21991231235959
             THEN UNIX_MICROS(SAFE.PARSE_TIMESTAMP('%Y%m%d%H%M%S', CAST(@n AS STRING)))
         WHEN @n >= 100000000000 THEN @n * 1000
         WHEN @n BETWEEN 19000101 AND 21991231
             THEN UNIX_MICROS(SAFE.PARSE_TIMESTAMP('%Y%m%d', CAST(@n AS STRING)))
         WHEN @n >= 100000000 THEN @n * 1000000
         WHEN @n BETWEEN 2440588 AND 2488069 THEN (@n - 2440588) * 86400000000
         WHEN @n BETWEEN 25569 AND 73050 THEN (@n - 25569) * 86400000000 END"""

_FROM_FRACTION = """
    CASE WHEN @x >= 100000000 AND @x < 100000000000 THEN SAFE_CAST(@x * 1000000 AS INT64)
         WHEN @x >= 25569 AND @x < 73051 THEN SAFE_CAST((@x - 25569) * 86400 AS INT64) * 1000000
         ELSE @from_whole END"""

# DuckDB holds dates that no TIMESTAMP can, and years that neither BigQuery nor Python does.
_FROM_DATE = """
    IF(@value BETWEEN DATE '0001-01-01' AND DATE '9999-12-31',
       UNIX_MICROS(CAST(@value AS TIMESTAMP)), NULL)"""

_FROM_TEXT = r"""
    IF(REGEXP_CONTAINS(@text, r'^\d+(\.\d*)?$'),
       @from_number,
       UNIX_MICROS(COALESCE(SAFE_CAST(@text AS TIMESTAMP), SAFE_CAST(@strict AS TIMESTAMP))))"""

# DuckDB also reads slashes, a time without seconds, and nanoseconds. BigQuery needs them respelled.
_STRICT = r"""
    REGEXP_REPLACE(REGEXP_REPLACE(REGEXP_REPLACE(@text, r'^(\d{4})/(\d+)/', r'\1-\2-'),
                                  r'^([\d-]+[ T]\d+:\d+)($|[^:\d])', r'\1:00\2'),
                   r'(\.\d{6})\d+', r'\1')"""


def as_micros(value: exp.Expr, data_type: DataType, time_format: str | None = None) -> exp.Expr:
    """Dates, timestamps, epochs, serial days, YYYYMMDD and ISO 8601 text, as microseconds.

    They count from 1970 in UTC. NULL if unreadable.
    """
    match data_type:
        case "date":
            return sql(_FROM_DATE, value=value)
        case "timestamp" | "datetime":
            return sql("UNIX_MICROS(CAST(@value AS TIMESTAMP))", value=value)
        case "integer":
            return sql(_FROM_NUMBER, n=sql("SAFE_CAST(@value AS INT64)", value=value))
        case "float" | "decimal":
            whole = as_micros(sql("FLOOR(@value)", value=value), "integer")
            return sql(
                _FROM_FRACTION, x=sql("CAST(@value AS FLOAT64)", value=value), from_whole=whole
            )
        case "string":
            text = sql("TRIM(CAST(@value AS STRING))", value=value)
            if time_format:
                parsed = sql("SAFE.PARSE_TIMESTAMP(@format, @text)", format=time_format, text=text)
                return sql("UNIX_MICROS(@parsed)", parsed=parsed)
            digits = sql(r"REGEXP_REPLACE(@text, r'\..*', '')", text=text)
            number = sql("SAFE_CAST(@text AS FLOAT64)", text=text)
            from_number = sql(_FROM_FRACTION, x=number, from_whole=as_micros(digits, "integer"))
            strict = sql(_STRICT, text=text)
            return sql(_FROM_TEXT, text=text, strict=strict, from_number=from_number)
        case _:
            return sql("CAST(NULL AS INT64)")


def as_timestamp(value: exp.Expr, data_type: DataType, time_format: str | None = None) -> exp.Expr:
    """`as_micros`, as a TIMESTAMP."""
    if data_type in ("timestamp", "date", "datetime"):
        return sql("CAST(@value AS TIMESTAMP)", value=value)  # in a form that prunes partitions
    return sql("TIMESTAMP_MICROS(@micros)", micros=as_micros(value, data_type, time_format))
