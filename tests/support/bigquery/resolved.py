"""What a resolved statement reads, and what in it ZetaSQL allows but BigQuery does not."""

from collections import defaultdict

from google.protobuf.message import Message

from tests.support.bigquery.analyser import Invalid

_WITHOUT_COLUMNS = {
    "signature", "type", "type_annotation_map", "value", "column_list", "parameter_list",
    "output_column_list", "function_call_info", "resolved_literal_node",
}  # fmt: skip
_NOT_IN_BIGQUERY = {
    "array_is_distinct", "array_includes", "array_includes_any", "array_includes_all", "flatten",
    "split_substr", "timestamp_from_unix_seconds", "timestamp_from_unix_millis",
    "timestamp_from_unix_micros", "iferror", "iserror", "nulliferror", "regexp_extract_groups",
    "bit_cast_to_int64", "array_first_n", "array_last_n", "pi",
}  # fmt: skip


def inner(node):
    """The node that a oneof wrapper holds."""
    while node.DESCRIPTOR.name.startswith("Any"):
        node = getattr(node, node.WhichOneof("node"))
    return node


def columns_of(scan):
    scan = inner(scan)
    while "column_list" not in scan.DESCRIPTOR.fields_by_name:
        scan = scan.parent
    return [column.column_id for column in scan.column_list]


class Usage:
    """BigQuery bills only the columns that the result depends on, not all that are named."""

    def __init__(self, statement):
        self.scans = []  # (table's number, column names by id)
        self._needs = defaultdict(set)  # by column id; None is the statement itself
        self._entries = {}
        self._visit(statement, None)

    def read(self, outputs):
        """The names of the columns read for these output column ids, by table number."""
        live, waiting = set(), [None, *outputs]
        while waiting:
            if (column := waiting.pop()) not in live:
                live.add(column)
                waiting += self._needs[column]
        tables = defaultdict(set)
        for number, names in self.scans:
            tables[number] |= {name for column, name in names.items() if column in live}
        return tables

    def _visit(self, node, user):
        kind = node.DESCRIPTOR.name.removeprefix("Resolved").removesuffix("Proto")
        if note := getattr(self, f"_on_{kind}", None):
            user = note(node, user)
        for field, value in node.ListFields():
            if field.message_type and field.name not in _WITHOUT_COLUMNS:
                for child in [value] if isinstance(value, Message) else value:
                    self._visit(child, None if kind.endswith("Scan") else user)

    def _on_ColumnRef(self, node, user):
        self._needs[user].add(node.column.column_id)

    def _on_ComputedColumn(self, node, user):
        return node.column.column_id

    def _on_AggregateScanBase(self, node, user):
        self._needs[None] |= {key.column.column_id for key in node.group_by_list}

    def _on_TableScan(self, node, user):
        names = {column.column_id: column.name for column in node.parent.column_list}
        self.scans.append((node.table.serialization_id, names))

    def _on_WithEntry(self, node, user):
        self._entries[node.with_query_name] = columns_of(node.with_subquery)

    def _on_WithRefScan(self, node, user):
        for column, source in zip(
            columns_of(node), self._entries[node.with_query_name], strict=True
        ):
            self._needs[column].add(source)

    def _on_SetOperationScan(self, node, user):
        for item in node.input_item_list:
            for column, source in zip(columns_of(node), item.output_column_list, strict=True):
                self._needs[None if node.op_type else column].add(source.column_id)  # 0: UNION ALL

    def _on_InsertStmt(self, node, user):
        self._needs[None] |= {column.column_id for column in node.query_output_column_list}

    def _on_SubqueryExpr(self, node, user):
        self._needs[user] |= set(columns_of(node.subquery))
        if node.parameter_list and _holds(node.subquery, "TableScan", "WithRefScan"):
            _check_decorrelation(node)
        return user

    def _on_FunctionCallBase(self, node, user):
        if (name := node.function.name.partition(":")[2]) in _NOT_IN_BIGQUERY:
            raise Invalid(f"Function not found: {name}")
        return user

    def _on_JoinScan(self, node, user):
        if node.join_type and node.HasField("join_expr") and not _has_equality(node.join_expr):
            raise Invalid("An outer join needs a condition that is an equality of both sides")


def _check_decorrelation(node):
    """BigQuery runs a correlated subquery over a table only if it can turn it into a join."""
    if _holds(node.subquery, "LimitOffsetScan", "OrderByScan", "AnalyticScan"):
        raise Invalid("Correlated subqueries that reference other tables are not supported")


def _holds(node, *kinds):
    text = str(node).replace("_", "")
    return any(f"resolved{kind.lower()}node" in text for kind in kinds)


def _has_equality(condition):
    call = inner(condition)
    if call.DESCRIPTOR.name != "ResolvedFunctionCallProto":
        return call.DESCRIPTOR.name == "ResolvedLiteralProto"
    if call.parent.function.name == "ZetaSQL:$and":
        return any(map(_has_equality, call.parent.argument_list))
    return call.parent.function.name == "ZetaSQL:$equal"
