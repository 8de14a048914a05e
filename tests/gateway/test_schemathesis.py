"""Requests generated from the OpenAPI document, valid and invalid, at each stage."""

import asyncio

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

EXAMPLES = 12
CHECKS = [not_a_server_error, status_code_conformance, response_schema_conformance]
ENDS_THE_STAGE = ("/api/activate", "/api/start-over")


def fuzz(operation, token, mode):
    @settings(
        max_examples=EXAMPLES,
        derandomize=True,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(operation.as_strategy(generation_mode=mode))
    def answers_properly(case):
        if case.query:
            case.query.pop("datasource", None)  # or nearly every request would stop at that guard
        case.call_and_validate(headers={"Authorization": f"Bearer {token}"}, checks=CHECKS)

    answers_properly()


@pytest.mark.parametrize(
    ("stage", "wanted"),
    [
        ("drafted", lambda path: path.startswith(("/api/draft", *ENDS_THE_STAGE))),
        ("live", lambda path: not path.startswith("/api/draft")),
    ],
)
async def test_no_request_gets_a_server_error_or_an_undocumented_reply(
    member, production, stage, wanted
):
    staff = await getattr(await member(role="staff"), stage)()
    schema = schemathesis.openapi.from_dict(await staff.call("GET", "/openapi.json"))
    schema.config.update(base_url=production.url)
    operations = [result.ok() for result in schema.get_all_operations()]
    operations = [operation for operation in operations if wanted(operation.path)]
    assert operations

    for operation in sorted(operations, key=lambda operation: operation.path in ENDS_THE_STAGE):
        await asyncio.to_thread(fuzz, operation, staff.token, GenerationMode.POSITIVE)
        if operation.body:
            await asyncio.to_thread(fuzz, operation, staff.token, GenerationMode.NEGATIVE)
    assert '"dead letter"' not in production.output()
