"""The OpenAPI description, made from the endpoints' own types."""

import re
from http import HTTPStatus
from importlib.metadata import version
from inspect import getdoc
from typing import Any

from pydantic import TypeAdapter

from forewarn.dashboard.api import PREFIX
from forewarn.dashboard.api.endpoint import (
    ENDPOINTS,
    MAX_JSON_BYTES,
    MOST_FILES,
    MOST_ITEMS,
    REQUESTS_A_MINUTE,
    Endpoint,
    endpoint,
)
from forewarn.service.access import RIGHTS
from forewarn.service.receiving import MAX_FILE_BYTES

_ABOUT = (
    "Protected safety data. A token acts with its account's role. Unless a gatekeeper has given a "
    "reason, file names and aircraft are aliases, and a flight's date is its month. Times that "
    "end in _s are seconds from the first sample of the flight's file; those that end in _at are "
    f"UTC. Limits: {MOST_ITEMS} items a page, {MAX_JSON_BYTES // 2**20} MiB of JSON, "
    f"{MOST_FILES} files and {MAX_FILE_BYTES // 2**30} GiB an upload, and {REQUESTS_A_MINUTE} "
    "requests a minute for each account."
)
_FILES = {"type": "array", "items": {"type": "string", "format": "binary"}}
_UPLOAD = {"type": "object", "required": ["file"], "properties": {"file": _FILES}}
_ERROR = {"type": "object", "required": ["error"], "properties": {"error": {"type": "string"}}}
_FAILURES = (
    "400: bad input. 401: no valid token. 403: not for this role. 404: no such thing. "
    "409: someone else changed it. 413: too large. 415: not JSON. 429: too many requests."
)
_ID = re.compile(r"<int:(\w+)>")


@endpoint("GET", "/openapi.json", "aggregates")
def describe_api() -> dict[str, Any]:
    """This description."""
    typed: list[Any] = [(one, "serialization", one.result) for one in ENDPOINTS]
    typed += [
        (e, "validation", TypeAdapter(e.types["body"])) for e in ENDPOINTS if "body" in e.types
    ]
    schemas, shared = TypeAdapter.json_schemas(typed, ref_template="#/components/schemas/{model}")
    paths: dict[str, dict[str, Any]] = {}
    for one in ENDPOINTS:
        operation = _operation(one, schemas[one, "serialization"], schemas.get((one, "validation")))
        paths.setdefault(_ID.sub(r"{\1}", one.path), {})[one.method.lower()] = operation
    return {
        "openapi": "3.1.0",
        "info": {"title": "Forewarn", "version": version("forewarn"), "description": _ABOUT},
        "servers": [{"url": PREFIX}],
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": shared["$defs"] | {"Error": _ERROR},
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(one: Endpoint, result: object, body: object) -> dict[str, Any]:
    summary, _, more = (getdoc(one.run) or "").partition("\n\n")
    roles = ", ".join(role for role, rights in RIGHTS.items() if one.right in rights)
    query = one.types["query"].model_json_schema()["properties"] if "query" in one.types else {}
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "integer"}}
        for name in _ID.findall(one.path)
    ] + [{"name": name, "in": "query", "schema": schema} for name, schema in query.items()]
    sent = _holding(_UPLOAD, "multipart/form-data") if one.takes_files else body and _holding(body)
    return {
        "operationId": one.run.__name__,
        "summary": summary,
        "description": f"{more} Roles: {roles}.".strip(),
        "parameters": parameters,
        **({"requestBody": {"required": True} | sent} if isinstance(sent, dict) else {}),
        "responses": {
            str(one.status): {"description": HTTPStatus(one.status).phrase} | _holding(result),
            "4XX": {"description": _FAILURES} | _holding({"$ref": "#/components/schemas/Error"}),
        },
    }


def _holding(schema: object, kind: str = "application/json") -> dict[str, Any]:
    return {"content": {kind: {"schema": schema}}}
