"""The queue of episodes that await a verdict. assets/review.js asks the routes below."""

from typing import Any, cast

from dash import Input, Output, dcc, html
from flask import Blueprint, Response, jsonify, request
from pydantic import BaseModel

from forewarn.dashboard.components import native, ui
from forewarn.dashboard.components.evidence import Evidence
from forewarn.dashboard.components.report_links import sheet_links
from forewarn.dashboard.components.review_heading import queue_filter, queue_filters, review_heading
from forewarn.dashboard.components.review_queue import (
    episode_card,
    key_help,
    name_of,
    queue_row,
    verdict_bar,
)
from forewarn.dashboard.downloads import download
from forewarn.dashboard.flight_view import method_in
from forewarn.dashboard.markup import markup
from forewarn.dashboard.page import QUERY, REVISION, Page, Query, row_id, run_in_browser, workspace
from forewarn.dashboard.posts import posted
from forewarn.dashboard.regions import region
from forewarn.engine.errors import ForewarnError
from forewarn.service import review, review_exports
from forewarn.service.annotations import list_annotations
from forewarn.service.findings import StoredFinding, get_analysis
from forewarn.service.fleet import totals
from forewarn.service.flight_filter import FlightFilter
from forewarn.service.flights import get_flight
from forewarn.service.review import Position
from forewarn.service.sheets import SHEET_FORMATS
from forewarn.service.verdicts import Verdict
from forewarn.service.views import NotFoundError, counted

_AT_A_TIME = 50
_MOST_EXPORTED = 100_000  # a request holds one of the server's threads while it writes
_LIMIT = f"{_MOST_EXPORTED:,} findings. The command “forewarn findings” has no limit."
_NOTE = "The gravest episodes first. One key decides, and brings the next."

routes = Blueprint("review", __name__, url_prefix="/review")


class Verdicts(BaseModel):
    findings: list[int]
    was: list[Verdict | None]
    verdict: Verdict | None
    comment: str = ""


@region("review-export", QUERY)
def _export_menu(query: Query) -> ui.Child:
    kept = Query([(name, value) for name, value in query.items() if name != "at"])
    note = html.Small(
        ["All that the filters match, reviewed or not,", html.Div(f"up to {_LIMIT}")],
        className="muted",
    )
    return ui.menu("Export", *sheet_links(kept), note)


def layout(query: Query) -> html.Div:
    head = [html.Span(id="review-tick"), html.H2("Loading", id="review-count")]
    queue = [
        html.Header(head),
        html.Ol(id="review-list", tabIndex=0, **ui.attributes(aria_label="The queue")),
        html.Button("Show more", id="review-more", className="button quiet", hidden=True),
        key_help(),
    ]
    deciding = [
        verdict_bar(),
        html.Div(id="review-card", tabIndex=-1),
        ui.row(
            html.Span(id="review-comment"),
            html.Strong(id="review-scope"),
            html.Span(id="review-said", role="status", className="muted"),
        ),
    ]
    fields = {
        "filters": queue_filters(query),
        "tick": html.Label(
            [
                ui.unseen("Tick all that are listed"),
                native.entry("all", "checkbox"),
            ]
        ),
        "comment": ui.field("Comment, for the next verdict", native.entry("comment", "text")),
    }
    return ui.page(
        review_heading(query, "Queue", _NOTE, _export_menu(query)),
        html.Div(id="review-filters"),
        dcc.Store(
            id="review-fields", data={name: str(markup(one)) for name, one in fields.items()}
        ),
        html.Div(
            [html.Section(queue, className="card"), html.Section(deciding, className="card")],
            className="review",
        ),
        wide=True,
    )


PAGE = Page("/review", "Review", layout, order=15, routes=routes)

run_in_browser(
    "(fields) => { forewarn.review.start(fields); return true; }",
    Output("review-list", "data-ready"),
    Input("review-fields", "data"),
    at_load=True,
)
run_in_browser(
    "(revision) => { forewarn.review.renew(); return revision; }",
    Output("review-list", "data-revision"),
    Input(REVISION, "data"),
)


@routes.get("/episodes")
def _episodes() -> dict[str, Any]:
    where, after = queue_filter(request.args), request.args.get("after", type=_position)
    episodes = review.list_queue(workspace(), where, after=after, limit=_AT_A_TIME + 1)
    listed = [
        {
            "key": "-".join(map(str, episode.position)),
            "flight": episode.flight.id,
            "findings": episode.finding_ids,
            "name": name_of(episode),
            "html": str(markup(queue_row(episode))),
        }
        for episode in episodes[:_AT_A_TIME]
    ]
    more = len(episodes) > _AT_A_TIME
    return {
        "episodes": listed,
        "more": more,
        "queue": None if after else _about(where, more, listed),
    }


def _about(where: FlightFilter, more: bool, listed: list[Any]) -> dict[str, Any]:
    count = review.count_queue(workspace(), where) if more else len(listed)
    done = ui.empty("That was the last one", "Press U to take a verdict back, or change a filter.")
    return {
        "count": count,
        "capped": count > review.COUNTED_UP_TO,
        "verdict": None if where.verdict == "unreviewed" else where.verdict,
        "finished": str(markup(done)),
        "nothing": None if listed else str(markup(_nothing(where))),
    }


def _nothing(where: FlightFilter) -> ui.Child:
    fleet = totals(workspace(), FlightFilter(simulated=where.simulated))
    back = ui.link("Go to the fleet", "/", as_button=True)
    if not fleet.flights:
        return ui.empty("No flights yet", "Import some, and their findings will wait here.", back)
    if fleet.not_analysed:
        flights = counted(fleet.not_analysed, "flight")
        return ui.empty(
            "Nothing here yet", f"{flights} still to be analysed, so more may come.", back
        )
    if where != FlightFilter(simulated=where.simulated):
        return ui.empty("No episode matches", "Clear a filter to see more.")
    alone = f" {counted(fleet.rules_alone, 'flight')} had no model, and only the rules looked."
    words = f"Every finding has one.{alone if fleet.rules_alone else ''}"
    return ui.empty("Nothing awaits a verdict", words, back)


@routes.get("/flights/<int:flight_id>")
def _card(flight_id: int) -> Response:
    """Null once the episode is gone, upon which the queue is read again."""
    try:
        return jsonify(_drawn_card(flight_id))
    except NotFoundError:  # its flight has been deleted
        return jsonify(None)


def _drawn_card(flight_id: int) -> str | None:
    deciding = request.args.getlist("finding", type=row_id)
    flight, analysis = get_flight(workspace(), flight_id), get_analysis(workspace(), flight_id)
    for episode in analysis.episodes if analysis else ():
        findings = cast(tuple[StoredFinding, ...], episode.findings)
        if any(finding.id in deciding for finding in findings):
            evidence = Evidence(workspace(), flight, analysis)
            annotations = list_annotations(workspace(), flight_id)
            height = request.args.get("height", 0, row_id)
            return str(markup(episode_card(evidence, findings, deciding, annotations, height)))
    return None  # it has been analysed again


@routes.post("/verdicts")
def _decide() -> dict[str, Any]:
    workspace().actor.require("annotate")
    given = posted(Verdicts)
    decision = review.decide(
        workspace(), given.findings, given.verdict, was=given.was, comment=given.comment
    )
    return {"trouble": decision.trouble, "kept": bool(decision.decided or decision.contested)}


@routes.get("/findings.<extension>")
def _findings(extension: str) -> Response:
    where, flight_id = queue_filter(request.args), request.args.get("flight", type=row_id)
    method = method_in(request.args)
    if (
        flight_id is None
        and review_exports.count_findings(workspace(), where, _MOST_EXPORTED + 1) > _MOST_EXPORTED
    ):
        raise ForewarnError(f"That is more than {_LIMIT}")
    return download(
        _file_name("findings", flight_id, extension),
        lambda path: review_exports.export_findings(
            workspace(), path, where, flight_id=flight_id, method=method
        ),
    )


@routes.get("/annotations.<extension>")
def _annotations(extension: str) -> Response:
    where, flight_id = queue_filter(request.args), request.args.get("flight", type=row_id)
    return download(
        _file_name("annotations", flight_id, extension),
        lambda path: review_exports.export_annotations(
            workspace(), path, where, flight_id=flight_id
        ),
    )


def _file_name(table: str, flight_id: int | None, extension: str) -> str:
    if f".{extension}" not in SHEET_FORMATS:
        raise NotFoundError(f"The {table} come as {' or '.join(SHEET_FORMATS)}.")
    return f"{table}{'' if flight_id is None else f'-flight-{flight_id}'}.{extension}"


def _position(key: str) -> Position:
    priority, flight_id, episode = map(row_id, key.split("-"))
    return Position(priority, flight_id, episode)
