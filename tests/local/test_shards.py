import pytest

from onefold_common.warehouse.shards import fold_shards


@pytest.mark.parametrize(
    ("names", "tables"),
    [
        (
            ["events_20260102", "events_20260101"],
            {"events": ["events_20260101", "events_20260102"]},
        ),
        (["events_20260101", "events_intraday_20260101"], {"events": ["events_20260101"]}),
        (["events_intraday_20260101"], {"events": ["events_intraday_20260101"]}),
        (
            ["e_20260101", "e_intraday_20260102", "e_20260103", "e_fresh_20260103"],
            {"e": ["e_20260101", "e_intraday_20260102", "e_20260103"]},
        ),
        (["e_intraday_20260101", "e_fresh_20260101"], {"e": ["e_fresh_20260101"]}),
        (
            ["a_20260101", "b_intraday_20260101"],
            {"a": ["a_20260101"], "b": ["b_intraday_20260101"]},
        ),
        (["log-2026-01-01", "log-2026-01-02"], {"log": ["log-2026-01-01", "log-2026-01-02"]}),
        (["crm", "crm_20250101"], {"crm": ["crm"], "crm_20250101": ["crm_20250101"]}),
        (
            ["e", "e_20260101", "e_20260102"],
            {"e": ["e"], "e_shards": ["e_20260101", "e_20260102"]},
        ),
    ],
)
def test_each_day_is_read_once(names, tables):
    assert fold_shards(names) == tables


@pytest.mark.parametrize("name", ["batch_20261301", "store_12345678", "20260101", "e_202601011"])
def test_other_numbers_make_no_shard(name):
    assert fold_shards([name]) == {name: [name]}
