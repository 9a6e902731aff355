"""How a failure reaches whoever asked: with its status, and without anything they may not see."""

import logging

from flask import Flask, g, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from forewarn.dashboard.login import API
from forewarn.dashboard.page import notify, workspace
from forewarn.engine.errors import ForewarnError
from forewarn.service.access import ForbiddenError
from forewarn.service.aliases import anonymous
from forewarn.service.annotating import ConflictError
from forewarn.service.failures import outline
from forewarn.service.throttle import TooOftenError
from forewarn.service.views import NotFoundError

_STATUSES = {ForbiddenError: 403, NotFoundError: 404, ConflictError: 409, TooOftenError: 429}
_log = logging.getLogger(__name__)


def answer_failures(server: Flask) -> None:
    server.register_error_handler(ForewarnError, _refuse)
    server.register_error_handler(OSError, lambda error: _answer(_of_the_disk(error), 500, {}))
    server.register_error_handler(HTTPException, _refuse_request)
    for log in (_log, server.logger, logging.getLogger("waitress")):
        log.addFilter(_without_texts)


def shown(error: ForewarnError) -> str:
    if "workspace" not in g:  # it failed while finding out who asks, who may be anyone
        _log.error("%s", error)
        return "Forewarn cannot answer now. The server's log says why."
    return anonymous(workspace(), str(error))


def report(error: Exception) -> None:
    """For a callback that failed."""
    if isinstance(error, ForewarnError):
        notify(shown(error), "error")
    elif isinstance(error, OSError):
        notify(_of_the_disk(error), "error")
    else:
        _log.error("A callback failed.", exc_info=error)
        notify("That failed through a fault in Forewarn. The server's log says where.", "error")


def _of_the_disk(error: OSError) -> str:
    """Without its path, which may tell a flight."""
    _log.error("A file could not be read or written.", exc_info=error)
    return f"The server could not read or write a file: {error.strerror or 'its log says where'}."


def _without_texts(record: logging.LogRecord) -> bool:
    if record.exc_info and (error := record.exc_info[1]):
        record.exc_info, record.exc_text = None, outline(error)
    return True


def _refuse(error: ForewarnError) -> ResponseReturnValue:
    status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 400)
    wait = {"Retry-After": str(error.wait_s)} if isinstance(error, TooOftenError) else {}
    return _answer(shown(error), status, wait)


def _refuse_request(error: HTTPException) -> ResponseReturnValue:
    headers = {name: value for name, value in error.get_headers() if name != "Content-Type"}
    return _answer(error.description or error.name, error.code or 500, headers)


def _answer(text: str, status: int, headers: dict[str, str]) -> ResponseReturnValue:
    if not request.path.startswith(API):
        return text, status, headers | {"Content-Type": "text/plain; charset=utf-8"}
    challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    return {"error": text}, status, headers | challenge
