"""One statement: checked by ZetaSQL, measured, and spelled for the emulator."""

import re
from collections import defaultdict
from functools import partial

import sqlglot
from sqlglot import exp

from tests.support.bigquery import pruning
from tests.support.bigquery.analyser import Invalid, analyse, as_field
from tests.support.bigquery.catalog import Relation
from tests.support.bigquery.failures import Failure
from tests.support.bigquery.resolved import Usage, inner
from tests.support.bigquery.stored import INGESTED, quoted

BIGQUERY = sqlglot.Dialect.get_or_raise("bigquery")


def split(script):
    """Each statement's own text, as sent."""
    ends = [
        token.start for token in BIGQUERY.tokenize(script) if token.token_type.name == "SEMICOLON"
    ]
    starts = [0, *(end + 1 for end in ends)]
    texts = [script[start:end].strip() for start, end in zip(starts, [*ends, None], strict=True)]
    return [text for text in texts if text]


def path_of(node):
    return tuple(name for part in node.parts for name in part.name.split("."))


class Statement:
    def __init__(self, catalog, text, temporary=None):
        self.catalog = catalog
        try:
            self.tree = sqlglot.parse_one(text, dialect=BIGQUERY)
        except sqlglot.ParseError as error:
            raise Invalid(str(error)) from None
        self.target = None
        if isinstance(self.tree, exp.DML | exp.Create | exp.Drop):
            self.target = (self.tree.this or self.tree).find(exp.Table)
        self.nodes, self.relations = [], {}
        for node in self.tree.find_all(exp.Table):
            path = path_of(node)
            if node is self.target and isinstance(self.tree, exp.Create):
                continue
            if path in (temporary or {}):
                self.relations[path] = Relation([temporary[path]])
            elif len(path) < 3:
                continue  # a WITH clause's name
            elif path not in self.relations:
                self.relations[path] = catalog.relation(path)
            self.nodes.append(node)
        schemas = {
            path: (each.fields, each.pseudo_columns) for path, each in self.relations.items()
        }
        resolved = analyse(text, schemas)
        self._usage = Usage(resolved)
        self._outputs = list(getattr(inner(resolved), "output_column_list", ()))

    def fields(self, is_definition):
        """A result's columns are renamed to be distinct. A table's or view's must be so."""
        fields = {}
        for place, output in enumerate(self._outputs):
            name = f"f{place}_" if output.name.startswith("$") else output.name
            if is_definition and (name != output.name or name.lower() in fields):
                raise Invalid("Each column of a table or view needs a name of its own")
            if name == output.name and re.search(r"""[!"$()*,./;?@\[\\\]^`{}~]""", name):
                raise Invalid(f"Invalid field name {name}")
            name = f"{name}_{place}" if name.lower() in fields else name
            fields[name.lower()] = as_field(name, output.column.type)
        return list(fields.values())

    def reads(self, wanted=None, outer=None):
        """By table, the columns and the partitions read; through views, down to their tables."""
        outputs = [each for each in self._outputs if wanted is None or each.name in wanted]
        used = self._usage.read([each.column.column_id for each in outputs])
        found = defaultdict(lambda: (set(), set()))
        for node in self.nodes:
            if node is self.target and isinstance(self.tree, exp.Insert):
                continue
            path = path_of(node)
            columns = used[list(self.relations).index(path)]
            for table, (names, keys) in self._reads_of(node, columns, outer).items():
                found[table][0].update(name.lower() for name in names)
                found[table][1].update(keys)
        return found

    def for_emulator(self):
        """The tree, changed in place to name what the emulator holds."""
        tree = self.tree
        for node in self.nodes:
            relation = self.relations[path_of(node)]
            table = relation.tables[0]
            if not (table.view or relation.prefix):
                alias = node.alias or (None if node is self.target else node.name)
                for key, value in _held(table).args.items():
                    node.set(key, value)
                node.set("alias", alias and exp.TableAlias(this=exp.to_identifier(alias)))
                continue
            if table.view:
                rows = Statement(self.catalog, table.view).for_emulator()
            else:
                rows = _shards(self.catalog, relation, pruning.filters(node, "_TABLE_SUFFIX"))
            replacement = rows.subquery(node.alias_or_name, copy=False)
            replacement.set("joins", node.args.get("joins"))
            node.replace(replacement)
        for column in tree.find_all(exp.Column):
            if column.name == "_PARTITIONTIME":
                column.set("this", exp.to_identifier(INGESTED))
        for item in tree.find_all(exp.Bracket):
            if item.args.get("offset") == 0:  # it would read a column's OFFSET as an ORDINAL
                item.set("expressions", [exp.paren(item.expressions[0], copy=False) + 1])
                item.set("offset", 1)
        return tree

    def _reads_of(self, node, columns, outer):
        relation = self.relations[path_of(node)]
        conditions_on = partial(pruning.filters, node, outer=outer)
        tables = relation.tables
        if relation.prefix:
            tables = pruning.shards_read(relation, conditions_on("_TABLE_SUFFIX"))
        elif view := tables[0].view:
            if node.args.get("sample"):
                raise Failure("invalidQuery", "TABLESAMPLE is not supported on views")
            return Statement(self.catalog, view).reads(columns, conditions_on)
        return {table: (columns, pruning.partitions_read(table, conditions_on)) for table in tables}


def _held(table):
    return exp.table_(table.name, db="held", catalog="emulator")


def _shards(catalog, relation, conditions):
    """Under the newest shard's schema. The emulator would match their columns by position."""
    united = catalog.unlisted(relation.tables[0].path, relation.fields + relation.pseudo_columns)
    names = {field["name"] for field in relation.fields}
    inserts = [
        f"INSERT INTO {united.storage} BY NAME SELECT "
        + "".join(f"{quoted(f['name'])}, " for f in shard.fields if f["name"] in names)
        + f"'{shard.path[2].removeprefix(relation.prefix)}' AS _TABLE_SUFFIX FROM {shard.storage};"
        for shard in pruning.shards_read(relation, conditions)
    ]
    catalog.emulator.storage("".join(inserts) + "SELECT 1")
    return exp.select("*").from_(_held(united))
