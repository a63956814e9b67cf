"""Reads [path, body] pairs as JSON, and checks each body with code that is not Tapline's.

It runs in TAPLINE_MONITORING_PYTHON, which has opentelemetry-proto and jsonschema.
"""

import base64
import json
import sys

from google.protobuf.json_format import ParseDict
from jsonschema import Draft202012Validator, FormatChecker
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

ID_SIZES = {"traceId": {16}, "spanId": {8}, "parentSpanId": {0, 8}}
TEXT = {"type": "string"}


def needs(optional=None, **members):
    return {"type": "object", "required": [*members], "properties": members | (optional or {})}


def facet(**members):
    return needs(_producer=TEXT, _schemaURL={"pattern": "^https://.*#/"}, **members)


# What OpenLineage 2-0-2 requires of the parts that Tapline sends.
COUNT, NUMBER = {"type": "integer"}, {"type": "number"}
QUANTILES = {"type": "object", "additionalProperties": NUMBER}
COLUMN = needs(dict(nullCount=COUNT, distinctCount=COUNT, min=NUMBER, quantiles=QUANTILES))
QUALITY = facet(rowCount=COUNT, columnMetrics={"type": "object", "additionalProperties": COLUMN})
SCHEMA = facet(fields={"type": "array", "items": needs(name=TEXT)})
STATISTICS = {"allOf": [facet(), needs(dict(rowCount=COUNT, size=COUNT))]}
DATASET = needs(
    dict(
        facets=needs(dict(schema=SCHEMA, dataQualityMetrics=QUALITY)),
        inputFacets=needs(dict(inputStatistics=STATISTICS, dataQualityMetrics=QUALITY)),
        outputFacets=needs(dict(outputStatistics=STATISTICS)),
    ),
    namespace=TEXT,
    name=TEXT,
)
JOB, RUN_ID = needs(namespace=TEXT, name=TEXT), {"type": "string", "format": "uuid"}
PARENT = facet(job=JOB, run=needs(runId=RUN_ID))
FAILURE = facet(message=TEXT, programmingLanguage=TEXT)
RUN_EVENT = needs(
    eventType={"enum": ["START", "COMPLETE", "ABORT", "FAIL"]},
    eventTime={"pattern": r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d+Z$"},
    producer=TEXT,
    schemaURL=TEXT,
    run=needs({"facets": needs(dict(errorMessage=FAILURE, parent=PARENT))}, runId=RUN_ID),
    job=JOB,
    inputs={"type": "array", "items": DATASET},
    outputs={"type": "array", "items": DATASET},
)


def with_protobuf_ids(members):
    """OTLP's one departure from protobuf's JSON is that ids are in hexadecimal."""
    for key in ID_SIZES.keys() & members.keys():
        raw = bytes.fromhex(members[key])
        assert len(raw) in ID_SIZES[key], members
        members[key] = base64.b64encode(raw).decode()
    return members


for path, body in json.load(sys.stdin, object_hook=with_protobuf_ids):
    if path == "/api/v1/lineage":
        Draft202012Validator(RUN_EVENT, format_checker=FormatChecker()).validate(body)
    else:
        kinds = {"/v1/logs": ExportLogsServiceRequest, "/v1/traces": ExportTraceServiceRequest}
        ParseDict(body, kinds[path]())
    print(path)
