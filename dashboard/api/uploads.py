"""Files going in, and what became of them."""

from datetime import datetime

from flask import request
from pydantic import BaseModel, Field

from forewarn.dashboard.api.endpoint import MOST_FILES, ByOffset, Given, Listing, endpoint, page_of
from forewarn.dashboard.page import workspace
from forewarn.engine.errors import ForewarnError
from forewarn.service import jobs
from forewarn.service.groups import clean_name
from forewarn.service.import_reports import ImportEntry, get_overview, list_entries
from forewarn.service.receiving import MAX_FILE_BYTES, abandon_upload, begin_upload, receive_file
from forewarn.service.tasks import ImportTask


class Job(BaseModel):
    id: int
    kind: str
    title: str
    status: jobs.JobStatus
    fraction: float
    message: str
    result_ids: list[int] = Field(description="For an import that has ended, the id of its report.")
    created_at: datetime
    finished_at: datetime | None


class Labels(Given):
    type: str | None = Field(None, description="The aircraft type, in place of what files name.")


@endpoint("POST", "/uploads", "curate", status=202, takes_files=True)
def upload(query: Labels) -> Job:
    """Import and analyse recorder files or zips.

    It answers at once, with a job to poll until its status is done, failed or cancelled.
    """
    type_name = None if query.type is None else clean_name(query.type)
    request.max_content_length, request.max_form_parts = MAX_FILE_BYTES, MOST_FILES
    folder = begin_upload(workspace())
    try:
        files = request.files.getlist("file")
        if not files or request.files.keys() != {"file"} or not all(f.filename for f in files):
            raise ForewarnError("Send each file as a multipart part called file, with its name.")
        for file in files:
            receive_file(workspace(), folder, file.filename or "", file.stream)
        job = jobs.submit(workspace(), ImportTask((folder,), type_name))
    except Exception:
        abandon_upload(workspace(), folder)
        raise
    return Job.model_validate(job, from_attributes=True)


@endpoint("GET", "/jobs/<int:job_id>", "flights")
def get_job(job_id: int) -> Job:
    """How far a job has come."""
    return Job.model_validate(jobs.get_job(workspace(), job_id), from_attributes=True)


@endpoint("GET", "/imports/<int:import_id>", "flights")
def list_imported_files(import_id: int, query: ByOffset) -> Listing[ImportEntry]:
    """What became of each file of an import, the failures first."""
    report = get_overview(workspace(), import_id)
    entries = list_entries(workspace(), report, offset=query.offset, limit=query.limit + 1)
    return page_of(ImportEntry, entries, query)
