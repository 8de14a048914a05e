"""The made-up shop that `onefold demo` connects to. Its year of history ends now."""

from importlib.resources import files
from pathlib import Path

import duckdb

TABLES = ("crm_contacts", "newsletter_subscribers", "orders", "ga4_events", "products")


def write_sample_shop(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with duckdb.connect() as connection:
        connection.execute(files("onefold").joinpath("sample_shop.sql").read_text("utf-8"))
        for name in TABLES:
            connection.table(name).write_parquet(str(folder / f"{name}.parquet"))
