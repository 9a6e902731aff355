"""The JSON API. Its endpoints are loaded when first asked for, so that the pages start sooner."""

from flask import Blueprint, Response

PREFIX = "/api/v1"

routes = Blueprint("api", __name__)


@routes.route("/api/<path:_address>", methods=["GET", "POST", "PUT", "PATCH", "DELETE"])
def _answer(_address: str) -> Response:
    from forewarn.dashboard.api.dispatch import dispatch

    return dispatch()
