import json
import re
from pathlib import Path

import pytest
import yaml

from onefold_common.contracts.checks import require_no_blockers
from onefold_common.contracts.configuration import Configuration
from onefold_common.contracts.configuration_text import MAX_BYTES, parse_configuration
from onefold_common.errors import BadInput
from tests.cli.conftest import configuration

JSON = json.dumps(configuration(), indent=1)
YAML = yaml.safe_dump(configuration())
ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    "text", [JSON, YAML, f"# ours\n---\n{YAML}"], ids=["json", "yaml", "marked"]
)
@pytest.mark.parametrize("start", ["", "\ufeff", "\n"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_every_way_of_saving_reads_alike(text, start, line_end):
    data = (start + text).replace("\n", line_end).encode()
    assert parse_configuration(data) == Configuration.model_validate(configuration())


def test_yaml_guesses_no_types():
    parsed = parse_configuration(b"""
        format_version: 1
        default_phone_region: NO
        identifier_types:
          - &id {name: id, role: person, junk_values: [0123, 1.10], guards: {max_devices: 7}}
          - {<<: *id, name: other}
        tables:
          - {name: 2026-01-01, type: user, time_column: ~, fields: [{name: on, visible: no}]}
    """)
    (table,), (_, other) = parsed.tables, parsed.identifier_types
    assert (parsed.default_phone_region, table.name, table.time_column) == (
        "NO",
        "2026-01-01",
        None,
    )
    assert (table.fields[0].name, table.fields[0].visible) == ("on", False)
    assert (other.junk_values, other.guards.max_devices) == (("0123", "1.10"), 7)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            JSON.replace('"identifier_type"', '"identifer_type"', 1),
            "[crm].fields[code] has the unknown key identifer_type: did you mean identifier_type?",
        ),
        (YAML.replace("tables:", "Tables:"), "unknown key Tables: did you mean tables?"),
        (YAML + "user_model: [{name: a, source: b}]", "source: did you mean sources?"),
        (
            YAML + "user_model: [{name: a, sources: crm.city}]",
            "user_model[a].sources should be a list",
        ),
        (YAML + "user_model: [city]", "user_model[1] should hold keys"),
        (YAML + "profile_limits: {max_devices: 0}", "profile_limits.max_devices should be greater"),
        (
            JSON.replace('"device"', '"cookie"'),
            "identifier_types[cookie].role should be 'person', ",
        ),
        (JSON.replace('"type": "user",', ""), "tables[crm] lacks the key type"),
        (JSON.replace('"code",', '"code"', 1), "not valid JSON at line 5"),
        (JSON.replace('"role"', '"name"', 1), "the key name twice"),
        (YAML + "tables: []", "repeats the key tables on line"),
        (YAML + "\tx: 1", "not valid YAML at line"),
        (YAML + "null: 1", "is not valid"),
        (YAML + "x: !!python/name:os.getcwd", "not valid YAML"),
        (YAML + "x: \x01", "control character"),
        (YAML + "format_version: 2", "has format_version 2"),
        ("", "does not hold the keys"),
        ("[]", "does not hold the keys"),
        ("[" * 100_000, "nested too deeply"),
        ("- " * 100_000, "nested more than 32 deep"),
        ("[" + "1," * 2_000_000 + "1]", "more than 2,000,000 values"),
        (json.dumps(dict.fromkeys(range(101))), "more than 100 keys"),
        (yaml.safe_dump(dict.fromkeys(range(101))), "more than 100 keys"),
        (ALIASES, "more than 2,000,000 values"),
        ("tables: &a [*a]", "tables[1] should hold keys"),
    ],
    ids=lambda text: text[-30:],
)
def test_a_fault_is_named(text, message):
    with pytest.raises(BadInput) as raised:
        parse_configuration(text.encode(), "my.file")
    assert str(raised.value).startswith("my.file")
    assert message in str(raised.value)


def test_other_encodings_and_huge_files_are_refused():
    with pytest.raises(BadInput, match="not UTF-8"):
        parse_configuration(JSON.encode("utf-16"))
    with pytest.raises(BadInput, match="larger than 64 MiB"):
        parse_configuration(b" " * (MAX_BYTES + 1))


def test_only_the_first_faulty_item_of_a_list_is_looked_at():
    with pytest.raises(BadInput, match=r"valid. tables\[1\] should hold keys and values.$"):
        parse_configuration(json.dumps({"identifier_types": [], "tables": [1] * 1000}).encode())


def test_the_manual_shows_a_valid_file_and_names_every_key():
    manual = Path(__file__).parents[2].joinpath("docs/configuration.md").read_text("utf-8")
    require_no_blockers(parse_configuration(manual.split("```")[1].removeprefix("yaml").encode()))
    schema = Configuration.model_json_schema()
    keys = {key for model in (schema, *schema["$defs"].values()) for key in model["properties"]}
    assert keys <= set(re.findall(r"\w+", manual))
