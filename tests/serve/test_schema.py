"""Requests drawn from the server's own OpenAPI document."""

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode

from tests import tiny


@pytest.fixture(scope="module")
def schema(real):
    return schemathesis.openapi.from_url(f"{real.url}/openapi.json")


def checks():
    schemathesis.checks.load_all_checks()
    return schemathesis.checks.CHECKS.get_by_names(
        [
            "not_a_server_error",
            "status_code_conformance",
            "content_type_conformance",
            "response_schema_conformance",
        ]
    )


@pytest.mark.parametrize("mode", GenerationMode)
@pytest.mark.parametrize("path", ["/v1/grade", "/v1/compare"])
def test_no_request_gets_a_5xx_or_an_answer_outside_the_schema(schema, path, mode):
    statuses = set()

    @settings(max_examples=30, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
    @given(schema[path]["POST"].as_strategy(generation_mode=mode))
    def ask(case):
        statuses.add(case.call_and_validate(checks=checks()).status_code)

    ask()
    assert (200 if mode is GenerationMode.POSITIVE else 422) in statuses


@pytest.mark.parametrize(("path", "name"), [("/v1/grade", "GradeRow"), ("/v1/compare", "CompareRow")])
def test_verdicts_with_feedback_fit_the_schema(schema, path, name):
    (example,) = schema.raw_schema["components"]["schemas"][name]["examples"]
    body = [example, example | {"instruction": "Task 1", "rubric": tiny.RUBRIC}]
    case = schema[path]["POST"].Case(body=body, query={"feedback": "true"}, media_type="application/json")
    assert any("feedback" in each for each in case.call_and_validate(checks=checks()).json())


@pytest.mark.parametrize("path", ["/health", "/metrics"])
def test_the_other_routes_fit_the_schema(schema, path):
    schema[path]["GET"].Case().call_and_validate(checks=checks())
