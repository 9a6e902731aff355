"""Finds the endpoint that a request is for, checks what was sent, and writes the answer."""

from typing import Any

from flask import Response, abort, request
from pydantic import ValidationError
from werkzeug.routing import Map, Rule

from forewarn.dashboard.api import PREFIX
from forewarn.dashboard.api import annotations as annotations
from forewarn.dashboard.api import description as description
from forewarn.dashboard.api import flights as flights
from forewarn.dashboard.api import risk as risk
from forewarn.dashboard.api import uploads as uploads
from forewarn.dashboard.api.endpoint import ENDPOINTS, MAX_JSON_BYTES, REQUESTS_A_MINUTE, Endpoint
from forewarn.dashboard.page import workspace
from forewarn.engine.errors import ForewarnError
from forewarn.service.throttle import Throttle

_ADDRESSES = Map(
    [Rule(PREFIX + one.path, endpoint=one, methods=[one.method]) for one in ENDPOINTS],
    merge_slashes=False,
)
_REQUESTS = Throttle(REQUESTS_A_MINUTE, 60, "requests")


def dispatch() -> Response:
    if workspace().actor.role:
        _REQUESTS.count(str(workspace().root), workspace().actor.name)
    endpoint, values = _ADDRESSES.bind("").match(request.path, request.method)
    answer = endpoint.run(**values, **_given(endpoint))
    return Response(endpoint.result.dump_json(answer), endpoint.status, mimetype="application/json")


def _given(endpoint: Endpoint) -> dict[str, Any]:
    given, types = {}, endpoint.types
    if "query" not in types and request.args:
        raise ForewarnError(f"{next(iter(request.args))}: this endpoint takes no parameters.")
    if repeated := [name for name, values in request.args.lists() if len(values) > 1]:
        raise ForewarnError(f"{repeated[0]}: give it only once.")
    if any("\0" in value for value in request.args.values()):
        raise ForewarnError("A parameter cannot hold a NUL.")
    try:
        if "query" in types:
            given["query"] = types["query"].model_validate(request.args.to_dict())
        if "body" in types:
            if not request.is_json:
                abort(415, "Send JSON, with the header Content-Type: application/json.")
            request.max_content_length = MAX_JSON_BYTES
            given["body"] = types["body"].model_validate_json(request.get_data())
    except ValidationError as error:
        problems = (": ".join([*map(str, one["loc"]), one["msg"]]) for one in error.errors()[:5])
        raise ForewarnError(f"{'; '.join(problems)}.") from error
    return given
