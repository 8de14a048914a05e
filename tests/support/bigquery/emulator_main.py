"""Runs in the emulator's own environment: bqemulator, plus a door to the DuckDB under it."""

import asyncio
import gc
import sys
from functools import lru_cache
from importlib.resources import files

import duckdb
import sqlglot
from bqemulator import server
from bqemulator.config import Settings
from bqemulator.sql import inner_query
from fastapi import Body

create_app = server.create_app
parsed = lru_cache(8)(sqlglot.parse_one)


def parse_once(*args, **options):
    """The emulator parses each statement twenty times. These packages only look at the tree."""
    tree, caller = parsed(*args, **options), sys._getframe(1).f_globals["__name__"]
    only_looks = caller.startswith(("bqemulator.api", "bqemulator.catalog", "bqemulator.jobs"))
    return tree if only_looks else tree.copy()


def create_app_with_storage(context):
    app = create_app(context)
    context.snapshots.record_change = lambda *_: None  # time travel copies a table on each write
    context.engine.execute("SET threads = 1")
    # The emulator's FarmHash is written in Python. Nothing depends on which good hash this is.
    context.engine.connection.remove_function("bqemu_farm_fingerprint")
    context.engine.execute(
        "CREATE MACRO bqemu_farm_fingerprint(x) AS "
        f"(md5_number_lower(x)::HUGEINT - {2**63})::BIGINT"
    )

    @app.post("/storage")
    async def storage(statement: str = Body(embed=True)):
        try:
            return {"rows": context.engine.execute(statement).fetchall()}
        except duckdb.Error as error:
            return {"error": str(error)}

    return app


async def serve(port):
    settings = Settings(
        rest_host="127.0.0.1", rest_port=port, grpc_host="127.0.0.1", grpc_port=0,
        enable_format_extensions=False, metrics_enabled=False, log_level="error",
    )  # fmt: skip
    await server.EmulatorServer(settings).start()
    await asyncio.Event().wait()


if __name__ == "__main__":
    # With the extension in place, the emulator does not try to download it.
    spatial = files("duckdb_extension_spatial") / "extensions/v1.5.5/spatial.duckdb_extension"
    duckdb.install_extension(str(spatial))
    # It expands `*` from a schema that lacks the repeated records; DuckDB does it right.
    inner_query.build_catalog_schema = lambda *_, **__: None
    server.create_app = create_app_with_storage
    sqlglot.parse_one = parse_once
    gc.set_threshold(100_000)
    asyncio.run(serve(int(sys.argv[1])))
