"""An example of any message, made from its schema, so that a new message cannot lack one."""

from typing import Any

from onefold_common.contracts.envelope import Message

TIME = "2026-03-01T09:30:00Z"

BY_MODEL: dict[str, Any] = {
    "Configuration": {
        "identifier_types": [{"name": "email", "role": "email", "format": "email"}],
        "tables": [
            {
                "name": "crm",
                "type": "user",
                "fields": [{"name": "mail", "identifier_type": "email"}],
            }
        ],
    },
}
BY_FIELD = {
    "actor": "editor@acme.example",
    "cause": "The dataset shop cannot be read.",
    "connection_id": "c41d8a",
    "dataset": "shop",
    "field": "mail",
    "location": "`acme.shop_bpp.bpp_export_vips`",
    "name": "VIP customers",
    "reason": "There is no draft.",
    "table": "crm",
}
BY_TYPE = {"integer": 1, "number": 1.5, "boolean": True, "null": None}
ID = "5f0c6e1ab3d24c7e9a81f2b6d4e7c093"

DEAD_LETTER_EXAMPLE = {
    "id": "3f9a1c07d2e84b56",
    "time": TIME,
    "service": "wizard-state",
    "topic": "onefold.wizard-state.commands",
    "position": "3:1742",
    "customer": "",
    "type": "",
    "reason": "malformed",
    "detail": "It is not valid: body (json_invalid).",
    "body": "aGVsbG8=",
}


def example(kind: type[Message]) -> Message:
    schema = kind.model_json_schema()
    data = _value("", schema, schema.get("$defs", {}))
    envelope = {"id": "9b1deb4d3b7d4bad9bdd2b0d7b3dcb6d", "customer": "acme", "datasource": ID}
    return kind.model_validate({**data, **envelope, "time": TIME})


def _value(name: str, schema: dict[str, Any], models: dict[str, Any]) -> Any:
    if model := schema.get("$ref", "").rpartition("/")[2]:
        return BY_MODEL.get(model) or _value(name, models[model], models)
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return _value(name, choices[0], models)
    if "const" in schema:
        return schema["const"]
    if "enum" in schema:
        return "editor" if "editor" in schema["enum"] else schema["enum"][0]
    match schema["type"]:
        case "object":
            return {
                field: _value(field, inner, models)
                for field, inner in schema.get("properties", {}).items()
                if field in schema.get("required", ()) or "const" in inner or field == "edits"
            }
        case "array":
            return [_value(name, schema["items"], models)]
        case "string":
            return TIME if schema.get("format") == "date-time" else BY_FIELD.get(name, ID)
        case other:
            return BY_TYPE[other]
