"""Whole datasets, judged by the benchmark's scorer."""

import json
import os
from pathlib import Path

import pytest

from benchmarks.shop.score_analysis import summary
from tests.analyzer import mutations, synthetic
from tests.analyzer.scoring import judged, mistakes

SCHEMAS = {path.stem: path for path in sorted(synthetic.SCHEMAS.glob("*/*.txt"))}


def schema(name):
    return synthetic.parse(SCHEMAS[name].read_text("utf-8"))


@pytest.mark.parametrize("name", SCHEMAS)
def test_a_schema_needs_no_correction(name, tmp_path):
    assert not mistakes(judged(tmp_path, synthetic.write(schema(name), tmp_path)))


@pytest.mark.parametrize(
    ("name", "language"),
    list(
        zip(("thelook", "university", "rides", "models", "tiny"), mutations.LANGUAGES, strict=True)
    ),
)
def test_names_in_another_language_change_nothing(name, language, tmp_path):
    expected = synthetic.write(schema(name), tmp_path, 2, mutations.translated(language))
    assert not mistakes(judged(tmp_path, expected))


@pytest.mark.parametrize(
    "name", ["thelook", "versand_de", "two_systems", "streaming", "hotel_fr", "autoescuela_es"]
)
def test_retyped_ids_and_decoy_keys_change_nothing(name, tmp_path):
    tables = mutations.with_decoys(mutations.retyped(schema(name), seed=1))
    assert not mistakes(judged(tmp_path, synthetic.write(tables, tmp_path, 3)))


@pytest.mark.parametrize("name", ["two_systems", "mailchimp", "rides", "assurance_fr"])
def test_without_any_names_values_still_find_the_identifiers(name, tmp_path):
    tables = schema(name)
    made = judged(tmp_path, synthetic.write(tables, tmp_path, 2, mutations.meaningless(tables)))
    # Which of several nameless dates is the event's own, nothing can say.
    assert not mistakes(decision for decision in made if decision[0] != "time column")


@pytest.mark.parametrize(
    "disguise", ["sha", "sha1", "uuid5", "md5uuid", "base64", "int64", "prefixed", "stepped"]
)
@pytest.mark.parametrize("name", ["marina", "two_lists"])
def test_counters_in_any_disguise_link_only_what_they_number(name, disguise, tmp_path):
    text = SCHEMAS[name].read_text("utf-8").replace("|md5", f"|{disguise}")
    assert not mistakes(judged(tmp_path, synthetic.write(synthetic.parse(text), tmp_path)))


def test_the_public_datasets():
    if not (folder := os.environ.get("ONEFOLD_TEST_DATASETS")):
        pytest.skip("Set ONEFOLD_TEST_DATASETS to the folder of public datasets.")
    made = [
        decision
        for answers in sorted(Path(folder).glob("*/expected.json"))
        for decision in judged(answers.with_name("tables"), json.loads(answers.read_text()))
    ]
    score = summary(made)
    assert score["right"] >= 0.98 and score["false_links"] == 0, mistakes(made)
