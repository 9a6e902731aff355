"""Forewarn from Python: the use cases that the pages, the commands and the JSON API call.

Each takes a `Workspace` first. docs/python.md has an example.
"""

from forewarn.engine.errors import ForewarnError
from forewarn.service.analysis import analyse_flights, outstanding
from forewarn.service.annotating import (
    ConflictError,
    add_comment,
    annotate_finding,
    annotate_span,
    edit_annotation,
    withdraw_annotation,
)
from forewarn.service.annotations import get_annotation, list_annotations
from forewarn.service.corrective_actions import add_action, edit_action, list_actions
from forewarn.service.export import export_flight
from forewarn.service.finding_pages import list_findings
from forewarn.service.findings import get_analysis, load_scores
from forewarn.service.fleet import list_flights
from forewarn.service.flight_filter import FlightFilter
from forewarn.service.flights import get_flight, load_flight
from forewarn.service.groups import Group, filter_for
from forewarn.service.importing import import_files
from forewarn.service.review_exports import export_annotations, export_findings
from forewarn.service.risk.forecasting import forecast_index
from forewarn.service.risk.importing import import_register
from forewarn.service.risk.overview import monthly_index
from forewarn.service.training import train_model
from forewarn.service.views import NotFoundError
from forewarn.service.workspace import Workspace

__all__ = [
    "ConflictError",
    "FlightFilter",
    "ForewarnError",
    "Group",
    "NotFoundError",
    "Workspace",
    "add_action",
    "add_comment",
    "analyse_flights",
    "annotate_finding",
    "annotate_span",
    "edit_action",
    "edit_annotation",
    "export_annotations",
    "export_findings",
    "export_flight",
    "filter_for",
    "forecast_index",
    "get_analysis",
    "get_annotation",
    "get_flight",
    "import_files",
    "import_register",
    "list_actions",
    "list_annotations",
    "list_findings",
    "list_flights",
    "load_flight",
    "load_scores",
    "monthly_index",
    "outstanding",
    "train_model",
    "withdraw_annotation",
]
