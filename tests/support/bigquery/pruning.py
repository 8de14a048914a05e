"""Which partitions and shards a statement reads. Only constant filters prune."""

from sqlglot import exp

from tests.support.bigquery.failures import Failure
from tests.support.bigquery.stored import INGESTED


def filters(node, column, outer=None):
    """The conditions on `column` alone that reach the table `node`, from however far out.

    `outer` gives those that reach the whole statement, if that is a view.
    """
    select = node.parent_select
    statement = select or node.find_ancestor(exp.Delete, exp.Update)
    where = statement and statement.args.get("where")
    found = [each for each in _conjuncts(where and where.this) if _is_on(each, column, node)]
    if select is None or select.args.get("limit") or select.args.get("qualify"):
        return found
    for item in select.selects:
        value = item.unalias()
        if value.is_star or (isinstance(value, exp.Column) and _same(value.name, column)):
            name = column if value.is_star else item.alias_or_name
            return found + _from_above(select, name, outer)
    return found


def _from_above(select, name, outer):
    while isinstance(select.parent, exp.SetOperation):
        select = select.parent
    holder = select.parent
    if holder is None:
        return outer(name) if outer else []
    if isinstance(holder, exp.Subquery) and isinstance(holder.parent, exp.From | exp.Join):
        return filters(holder, name, outer)
    if isinstance(holder, exp.CTE):
        uses = [t for t in holder.parent.parent.find_all(exp.Table) if t.name == holder.alias]
        return filters(uses[0], name, outer) if len(uses) == 1 else []
    return []


def partitions_read(table, conditions_on):
    """The ids of the partitions that hold a row which passes the constant filters.

    A filter on the first clustering column counts too: BigQuery skips blocks by it, and a block
    never spans partitions. Within a partition, nothing is taken to be skipped.
    """
    column = table.partition_column
    if column is None:
        return set(table.partitions())
    tests = _about(column, conditions_on("_PARTITIONTIME" if column == INGESTED else column))
    if table.resource.get("requirePartitionFilter") and not tests:
        raise Failure(
            "invalidQuery",
            f"Cannot query over table '{'.'.join(table.path)}' without a filter over column(s) "
            f"'{column}' that can be used for partition elimination",
        )
    for first in table.resource.get("clustering", {}).get("fields", [])[:1]:
        tests += _about(first, conditions_on(first))
    if not tests:
        return set(table.partitions())
    passing = f"SELECT DISTINCT {table.partition_id()} FROM {table.storage} WHERE {_all(tests)}"
    return {key for (key,) in table.emulator.storage(passing)}


def shards_read(relation, conditions):
    suffixes = [table.path[2].removeprefix(relation.prefix) for table in relation.tables]
    tests = _all([exp.true(), *_about("suffix", conditions)])
    passing = f"SELECT suffix FROM (SELECT unnest({suffixes}) AS suffix) WHERE {tests}"
    names = {relation.prefix + row[0] for row in relation.tables[0].emulator.storage(passing)}
    return [table for table in relation.tables if table.path[2] in names]


def _about(column, conditions):
    named = exp.column(column, quoted=True)
    return [
        each.transform(lambda node: named.copy() if isinstance(node, exp.Column) else node)
        for each in conditions
    ]


def _all(tests):
    return exp.and_(*tests).sql("duckdb")


def _conjuncts(condition):
    if condition is None:
        return []
    condition = condition.unnest()
    if isinstance(condition, exp.And):
        return _conjuncts(condition.left) + _conjuncts(condition.right)
    return [condition]


def _is_on(condition, column, node):
    columns = list(condition.find_all(exp.Column))
    return (
        bool(columns)
        and not condition.find(exp.Query, exp.Rand, exp.FarmFingerprint, exp.SafeFunc)
        and all(
            _same(each.name, column) and each.table in ("", node.alias_or_name) for each in columns
        )
    )


def _same(one, other):
    return one.lower() == other.lower()
