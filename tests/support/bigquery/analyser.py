"""ZetaSQL, Google's own analyser, held to the language that BigQuery has."""

import ctypes
from functools import cache, lru_cache
from unittest.mock import patch

import wasmtime
from google._upb._message import SetAllowOversizeProtos
from zetasql.core import wasm_client
from zetasql.core.exceptions import ServerError
from zetasql.wasi import get_wasm_path
from zetasql.wasi._pb2.zetasql.local_service import local_service_pb2 as service
from zetasql.wasi._pb2.zetasql.public import options_pb2 as options
from zetasql.wasi._pb2.zetasql.public import type_pb2 as types

FEATURES = """
    ANALYTIC_FUNCTIONS TABLESAMPLE QUALIFY CIVIL_TIME NUMERIC_TYPE BIGNUMERIC_TYPE DECIMAL_ALIAS
    GEOGRAPHY JSON_TYPE INTERVAL_TYPE RANGE_TYPE PARAMETERIZED_TYPES NAMED_ARGUMENTS IS_DISTINCT
    SELECT_STAR_EXCEPT_REPLACE ORDER_BY_IN_AGGREGATE LIMIT_IN_AGGREGATE HAVING_IN_AGGREGATE
    NULL_HANDLING_MODIFIER_IN_AGGREGATE NULL_HANDLING_MODIFIER_IN_ANALYTIC SAFE_FUNCTION_CALL
    NULLS_FIRST_LAST_IN_ORDER_BY WITH_ON_SUBQUERY WITH_RECURSIVE GROUP_BY_ROLLUP GROUPING_SETS
    GROUPING_BUILTIN GROUP_BY_ALL GROUP_BY_STRUCT GROUP_BY_ARRAY PIVOT UNPIVOT BARE_ARRAY_ACCESS
    ADDITIONAL_STRING_FUNCTIONS ALLOW_REGEXP_EXTRACT_OPTIONALS CONCAT_MIXED_TYPES FORMAT_IN_CAST
    DATE_TIME_CONSTRUCTORS DATE_ARITHMETICS EXTENDED_DATE_TIME_SIGNATURES WEEK_WITH_WEEKDAY
    JSON_ARRAY_FUNCTIONS JSON_VALUE_EXTRACTION_FUNCTIONS JSON_LAX_VALUE_EXTRACTION_FUNCTIONS
    JSON_CONSTRUCTOR_FUNCTIONS JSON_MUTATOR_FUNCTIONS JSON_KEYS_FUNCTION LIKE_ANY_SOME_ALL
    ALLOW_DASHES_IN_TABLE_NAME DML_UPDATE_WITH_JOIN OMIT_INSERT_COLUMN_LIST BY_NAME
    ANNOTATION_FRAMEWORK COLLATION_SUPPORT
""".split()  # noqa: SIM905

_KINDS = {"INTEGER": "INT64", "FLOAT": "DOUBLE", "FLOAT64": "DOUBLE", "BOOLEAN": "BOOL"}
_NAMES = {"INT64": "INTEGER", "DOUBLE": "FLOAT", "BOOL": "BOOLEAN", "STRUCT": "RECORD"}


class Invalid(Exception):
    """BigQuery would not accept the statement."""


class _Wasm(wasm_client.WasmClient):
    """The library copies byte by byte."""

    def write_bytes(self, ptr, data):
        ctypes.memmove(self._address(ptr), data, len(data))

    def read_bytes(self, ptr, size):
        return ctypes.string_at(self._address(ptr), size)

    def _address(self, ptr):
        return ctypes.addressof(self.memory.data_ptr().contents) + ptr


@cache
def _wasm():
    SetAllowOversizeProtos(True)  # a resolved statement can nest more than 100 messages deep
    config = wasmtime.Config()
    config.cache = True  # compiling takes 20 s
    with patch.object(wasm_client, "Config", lambda: config):
        return _Wasm(str(get_wasm_path()))


def _describe_bigquery(request):
    request.options.default_timezone = "UTC"
    language = request.options.language_options
    language.product_mode = options.PRODUCT_EXTERNAL
    language.reserved_keywords.append("QUALIFY")
    language.enabled_language_features.extend(
        options.LanguageFeature.Value(f"FEATURE_{name}") for name in FEATURES
    )
    request.simple_catalog.builtin_function_options.language_options.CopyFrom(language)
    return request


def evaluate(statement):
    """The rows of a query that reads no table, by ZetaSQL's reference implementation."""
    request = _describe_bigquery(service.EvaluateQueryRequest(sql=statement))
    call = "ZetaSqlLocalService_EvaluateQuery"
    answer = _wasm().call_grpc_func(call, request, service.EvaluateQueryResponse)
    return [
        tuple(next((value for _, value in cell.ListFields()), None) for cell in row.cell)
        for row in answer.content.table_data.row
    ]


def analyse(statement, tables):
    """The resolved statement. `tables` maps a path to its (fields, pseudo-columns)."""
    request = _describe_bigquery(service.AnalyzeRequest(sql_statement=statement))
    catalog = request.simple_catalog
    for number, (path, (fields, pseudo_columns)) in enumerate(tables.items()):
        level = catalog
        for name in path[:-1]:
            known = next((each for each in level.catalog if each.name == name), None)
            level = level.catalog.add(name=name) if known is None else known
        table = level.table.add(name=path[-1], serialization_id=number)
        for field in [*fields, *pseudo_columns]:
            column = table.column.add(name=field["name"], is_pseudo_column=field in pseudo_columns)
            _fill_type(column.type, field)
    for name in ("min_by", "max_by"):  # BigQuery has these and ZetaSQL does not
        function = catalog.custom_function.add(name_path=[name], group="BigQuery", mode="AGGREGATE")
        function.options.SetInParent()
        signature = function.signature.add()
        for kind in ("ARG_TYPE_ANY_1", "ARG_TYPE_ANY_2"):
            signature.argument.add(kind=kind)
        signature.return_type.MergeFrom(signature.argument[0])
    return _resolve(request.SerializeToString())


@lru_cache(maxsize=16)  # a statement often follows its own dry run
def _resolve(request):
    try:
        answer = _wasm()._call_grpc_method("ZetaSqlLocalService_Analyze", request)
    except ServerError as error:
        raise Invalid(str(error)) from None
    return service.AnalyzeResponse.FromString(answer).resolved_statement


def _fill_type(proto, field):
    if field.get("mode") == "REPEATED":
        proto.type_kind = types.TYPE_ARRAY
        proto = proto.array_type.element_type
    if field.get("fields"):
        proto.type_kind = types.TYPE_STRUCT
        for member in field["fields"]:
            _fill_type(proto.struct_type.field.add(field_name=member["name"]).field_type, member)
        return
    proto.type_kind = types.TypeKind.Value(f"TYPE_{_KINDS.get(field['type'], field['type'])}")
    if "rangeElementType" in field:
        _fill_type(proto.range_type.element_type, field["rangeElementType"])


def as_field(name, proto):
    """A column of a result, as the REST API spells it."""
    kind = types.TypeKind.Name(proto.type_kind).removeprefix("TYPE_")
    if kind == "ARRAY":
        return as_field(name, proto.array_type.element_type) | {"mode": "REPEATED"}
    field = {"name": name, "type": _NAMES.get(kind, kind), "mode": "NULLABLE"}
    if kind == "STRUCT":
        field["fields"] = [
            as_field(member.field_name or f"_field_{place}", member.field_type)
            for place, member in enumerate(proto.struct_type.field, 1)
        ]
    if kind == "RANGE":
        field["rangeElementType"] = {"type": as_field("", proto.range_type.element_type)["type"]}
    return field
