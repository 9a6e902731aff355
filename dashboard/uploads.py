"""Takes a drop's files one by one, straight to disk, and hands them to the import."""

from pathlib import Path
from uuid import uuid4

from flask import Blueprint, request

from forewarn.dashboard.page import workspace
from forewarn.service.jobs import submit
from forewarn.service.receiving import MAX_FILE_BYTES, abandon_upload, begin_upload, receive_file
from forewarn.service.tasks import ImportTask
from forewarn.service.views import NotFoundError

routes = Blueprint("uploads", __name__, url_prefix="/uploads")
_receiving: dict[str, Path] = {}


@routes.post("")
def _begin() -> str:
    drop = uuid4().hex
    _receiving[drop] = begin_upload(workspace())
    return drop


@routes.put("/<drop>")
def _receive(drop: str) -> str:
    request.max_content_length = MAX_FILE_BYTES
    receive_file(workspace(), _folder(drop), request.args["name"], request.stream)
    return ""


@routes.post("/<drop>")
def _finish(drop: str) -> str:
    submit(workspace(), ImportTask((_folder(drop),)))
    del _receiving[drop]
    return ""


@routes.delete("/<drop>")
def _abandon(drop: str) -> str:
    abandon_upload(workspace(), _folder(drop))
    del _receiving[drop]
    return ""


def _folder(drop: str) -> Path:
    if drop not in _receiving:
        raise NotFoundError("That upload is over. Drop the files again.")
    return _receiving[drop]
