"""Analyse a dataset, and judge the draft with the benchmark's own scorer."""

from benchmarks.shop.score_analysis import decisions
from onefold_analyzer.analysis import analyze
from onefold_common.contracts.checks import SourceIndex, blockers
from onefold_common.warehouse.opening import open_warehouse
from tests.analyzer import synthetic


def drafted(source, **options):
    with open_warehouse(str(source)) as warehouse:
        return analyze(warehouse, **options)


def draft_of(schema, folder, **options):
    """The draft for a schema in the form of the files in schemas/."""
    synthetic.write(synthetic.parse(schema), folder)
    return drafted(folder, **options)


def judged(source, expected):
    configuration = drafted(source)
    assert not blockers(configuration)
    columns = (field for table in configuration.tables for field in table.identifier_fields)
    proposals = (*configuration.tables, *configuration.identifier_types, *columns)
    assert all(proposal.evidence for proposal in (*proposals, *configuration.user_model))
    return list(decisions(configuration.model_dump(), expected))


def mistakes(made):
    return [f"{kind}: {about}" for kind, right, about in made if not right]


def table(configuration, name):
    return next(table for table in configuration.tables if table.name == name)


def field(configuration, path):
    return SourceIndex(configuration).find(path)[1]


def identifiers(configuration):
    """The columns of each identifier type."""
    found = {}
    for used in configuration.used_tables:
        for column in used.identifier_fields:
            found.setdefault(column.identifier_type, set()).add(f"{used.name}.{column.name}")
    return found
