import pytest

from onefold_analyzer.analysis import analyze
from onefold_common.contracts.profiles import Identifier
from onefold_common.profiles.published import from_one_state
from onefold_common.profiles.reader import ProfileReader
from onefold_common.warehouse.opening import open_warehouse
from onefold_identity_resolution.engine.run import apply_configuration, reconcile
from tests.support.journey import PLANTED, write_corner_shop


@pytest.mark.parametrize("overtaken", ["before its queries", "after its queries"])
def test_a_read_that_a_run_overtakes_is_made_again(tmp_path, overtaken):
    write_corner_shop(tmp_path / "shop")
    places = str(tmp_path / "shop"), str(tmp_path / "out.duckdb")
    with open_warehouse(*places) as writer, open_warehouse(*places) as warehouse:
        configuration = analyze(writer)
        reconcile(writer, configuration, datasource="first")
        smaller = configuration.model_copy(update={"user_model": configuration.user_model[:1]})

        def read(warehouse):
            reader = ProfileReader(warehouse)
            if overtaken == "before its queries":
                apply_configuration(writer, smaller)
            profile = reader.profile(Identifier(type="email", value=f"{PLANTED}.0@mail.it"))
            apply_configuration(writer, smaller)
            return profile

        assert len(from_one_state(warehouse, "first", read).fields) == 1
