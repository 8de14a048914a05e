"""The API as a client uses it, against every real service."""

from functools import partial

import yaml

from tests.support.journey import AUDIENCE, PEOPLE, PLANTED, labels, write_corner_shop
from tests.support.redis_contents import everything_in
from tests.support.system import eventually

ANNA = {"type": "email", "value": f"{PLANTED}.0@mail.it"}
CONFIGURATION = "/api/registry/configuration"


async def failure_of(editor):
    return (await editor.call("GET", "/api/status"))["failure"]


async def test_a_failed_analysis_says_why_and_can_be_retried(member):
    editor = await member()
    editor.shop.mkdir(parents=True)
    await editor.connect()
    assert "no " in (await eventually(partial(failure_of, editor)))["cause"].lower()
    editor.shop.rmdir()
    write_corner_shop(editor.shop)
    assert (await editor.call("POST", "/api/retry"))["failure"] is None
    await editor.reaches("drafting")


async def test_a_draft_is_edited_previewed_and_started_over_with_nothing_written(
    member, production
):
    editor = await (await member()).drafted()
    untime = {"op": "set_time_column", "table": "orders", "column": None}
    await editor.call("PATCH", "/api/draft", {"revision": 1, "edits": [untime], "step": 5})
    draft = await editor.call("GET", "/api/draft")
    assert (draft["step"], draft["blockers"][0]["table"]) == (5, "orders")
    assert "no time column" in await editor.refusal(422, "POST", "/api/activate")

    retime = {"edits": [untime | {"column": "ordered_at"}]}
    cause = await editor.refusal(409, "PATCH", "/api/draft", retime | {"revision": 1})
    assert cause.startswith("editor@example.org has changed the time column")
    await editor.call("PATCH", "/api/draft", retime | {"revision": 2})
    await editor.call("POST", "/api/draft/preview")
    preview = await editor.when("/api/draft/preview", lambda preview: preview["finished"])
    assert preview["result"]["counts"]["profiles"] == PEOPLE

    await editor.refusal(404, "GET", "/api/registry")
    await editor.refusal(409, "GET", "/api/profiles/overview")
    assert not list(production.root.parent.glob(f"data/warehouses/{editor.customer}*"))
    status = await editor.call("POST", "/api/start-over")
    assert (status["stage"], status["last_choice"]["dataset"]) == ("not_connected", "shop")
    await editor.refusal(404, "GET", "/api/draft")


async def test_a_repeat_under_one_idempotency_key_takes_effect_once(member):
    editor = await (await member()).drafted()
    once = {"Idempotency-Key": "once"}
    await editor.post("/api/start-over", headers=once)
    await editor.connect()
    assert (await editor.post("/api/start-over", headers=once)).json()["stage"] != "not_connected"


async def test_a_person_is_looked_up_blocked_and_erased_and_no_value_is_kept(member, production):
    editor = await (await member()).live()
    assert (await editor.call("GET", "/api/profiles/overview"))["counts"]["profiles"] == PEOPLE
    profile = await editor.call("POST", "/api/profiles/lookup", ANNA)
    assert profile["fields"]["city"] == f"{PLANTED}ville"
    other = ANNA | {"value": f"{PLANTED}.1@mail.it"}
    await editor.refusal(404, "POST", "/api/profiles/chain", {"start": ANNA, "end": other})

    await editor.update("/api/verdicts", other | {"verdict": "block"})
    assert await editor.call("GET", "/api/overrules") == [other | {"verdict": "block"}]
    assert [each["reason"] for each in await editor.call("GET", "/api/set-aside")] == ["blocked"]
    await editor.refusal(409, "POST", "/api/verdicts?datasource=old", ANNA | {"verdict": "erase"})
    await editor.update("/api/verdicts", ANNA | {"verdict": "erase"})
    gone = await editor.post("/api/profiles/lookup", json=ANNA)
    invalid = await editor.post("/api/verdicts", json={"verdict": PLANTED, "value": [PLANTED]})
    assert gone.is_client_error and invalid.is_client_error

    assert PLANTED not in gone.text + invalid.text + production.output()
    assert PLANTED.encode() not in everything_in(production.redis_url)


async def test_the_configuration_goes_down_and_up_and_only_grows(member):
    editor = await (await member()).live()
    downloaded = await editor.get(CONFIGURATION)
    assert (await editor.put(CONFIGURATION, content=downloaded.content)).json() == {"version": 1}

    configuration = downloaded.json()
    customers = next(table for table in configuration["tables"] if table["name"] == "customers")
    customers["fields"][1]["label"] = "Full name"
    text = yaml.safe_dump(configuration).encode("utf-8-sig")
    assert (await editor.put(CONFIGURATION, content=text)).json() == {"version": 2}
    colleague = await member(editor.customer, "staff")
    stale = await colleague.put(CONFIGURATION, content=downloaded.content, params={"revision": 2})
    assert stale.status_code == 409
    registry = await editor.call("GET", "/api/registry")
    assert labels(registry["configuration"])["customers", "name"] == "Full name"

    await editor.call("PUT", CONFIGURATION, configuration | {"profile_limits": {"max_devices": 9}})
    del configuration["profile_limits"]
    assert await editor.call("PUT", CONFIGURATION, configuration) == {"version": 3}

    customers["fields"].append({"name": "misspelt"})
    assert "no column misspelt" in await editor.refusal(422, "PUT", CONFIGURATION, configuration)
    del customers["fields"][-2:]
    assert "add-only" in await editor.refusal(422, "PUT", CONFIGURATION, configuration)


async def test_junk_takes_effect_and_reads_back_but_is_never_in_redis(member, production):
    editor = await (await member()).drafted()
    junk = {"op": "edit_type", "name": "email", "junk_values": [ANNA["value"]]}
    await editor.call("PATCH", "/api/draft", {"revision": 1, "edits": [junk]})
    (email,) = (await editor.call("GET", "/api/draft"))["configuration"]["identifier_types"]
    assert email["junk_values"] == junk["junk_values"]
    await editor.call("POST", "/api/activate")
    assert (await editor.reaches("history_loading"))["counts"]["profiles"] == PEOPLE - 1

    def patterns(*texts):
        return {
            "revision": 1,
            "edits": [{"op": "edit_type", "name": "email", "junk_patterns": texts}],
        }

    for bad in (f"{PLANTED}(", f"{PLANTED})|(.*", f"\\Q{PLANTED}", f"(?!{PLANTED})"):
        cause = await editor.refusal(422, "PATCH", "/api/registry/rules", patterns(".", bad))
        assert "pattern 2" in cause and PLANTED not in cause
    for many in (["a"] * 101, ["a" * 1001], ["a" * 1000] * 51):
        assert "at most" in await editor.refusal(
            422, "PATCH", "/api/registry/rules", patterns(*many)
        )
    await editor.call("PATCH", "/api/registry/rules", patterns(rf"{PLANTED}\.[12]@.*"))
    configuration = await editor.call("GET", CONFIGURATION)
    assert await editor.call("PUT", CONFIGURATION, configuration) == {"version": 2}
    configuration["identifier_types"][0]["junk_values"].append(f"{PLANTED}.3@mail.it")
    await editor.call("PUT", CONFIGURATION, configuration)
    await editor.update()
    assert (await editor.reaches("live"))["counts"]["profiles"] == PEOPLE - 4

    assert PLANTED not in production.output()
    assert PLANTED.encode() not in everything_in(production.redis_url)


async def test_a_field_is_held_by_its_export_and_free_again_after_it(member):
    editor = await (await member()).live()
    export = await editor.call("POST", "/api/exports", AUDIENCE)
    await editor.when("/api/registry", lambda registry: registry["fields_in_use"])
    drop = {"revision": 1, "edits": [{"op": "drop_user_field", "name": "city"}]}
    assert "Locals" in await editor.refusal(409, "PATCH", "/api/registry/user-model", drop)

    await editor.delete(f"/api/exports/{export['id']}")
    await editor.when("/api/registry", lambda registry: not registry["fields_in_use"])
    await editor.call("PATCH", "/api/registry/user-model", drop)

    async def rebuilt():
        return "city" not in (await editor.call("POST", "/api/profiles/lookup", ANNA))["fields"]

    await eventually(rebuilt)


async def test_drift_is_discovered_checked_and_forgotten_at_start_over(member):
    editor = await (await member()).live()
    profile_id = (await editor.call("POST", "/api/profiles/lookup", ANNA))["id"]
    header, *rows = (editor.shop / "customers.csv").read_text().splitlines()
    with_tier = [f"{header},tier", *(f"{row},gold" for row in rows)]
    (editor.shop / "customers.csv").write_text("\n".join(with_tier))
    (editor.shop / "members.csv").write_text(
        "\n".join(["mail,level", *(f"{row.partition(',')[0]},high" for row in rows)])
    )
    await editor.call("POST", "/api/registry/discovery")
    found = (await editor.when("/api/registry/discovery", lambda it: it["found"]))["found"]
    assert set(labels(found)) == {("customers", "tier"), ("members", "mail"), ("members", "level")}
    await editor.call("POST", "/api/registry/tables")
    await editor.update()
    profile = await editor.call("POST", "/api/profiles/lookup", ANNA)
    assert (profile["id"], profile["fields"]["tier"]) == (profile_id, "gold")
    assert profile["fields"]["level"] == "high"

    (editor.shop / "orders.csv").unlink()
    await editor.call("POST", "/api/registry/integrity")
    integrity = await editor.when("/api/registry/integrity", lambda it: it["check"]["finished"])
    assert [(p["table"], p["kind"]) for p in integrity["problems"]] == [("orders", "missing_table")]

    await editor.refusal(422, "POST", "/api/start-over")
    await editor.call("POST", "/api/start-over", {"confirmation": "START OVER"})
    await editor.refusal(404, "GET", "/api/registry")
    await editor.refusal(409, "POST", "/api/profiles/lookup", ANNA)
    assert (await editor.call("GET", "/api/runs"))["runs"] == []


async def test_profiles_from_before_start_over_are_not_shown_as_the_new_datasources(member):
    editor = await (await member()).live()
    await editor.call("POST", "/api/start-over", {"confirmation": "START OVER"})
    await editor.connect()
    await editor.reaches("drafting")
    for file in editor.shop.iterdir():
        file.unlink()  # so that the new first run publishes nothing
    await editor.call("POST", "/api/activate")
    await eventually(partial(failure_of, editor))

    assert (await editor.call("GET", "/api/status"))["stage"] == "loading"
    await editor.refusal(409, "POST", "/api/profiles/lookup", ANNA)
    await editor.refusal(409, "GET", "/api/profiles/overview")
