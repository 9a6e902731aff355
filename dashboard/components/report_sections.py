"""The words and tables of a report. They hold no link, since the file leaves the dashboard."""

from collections import Counter
from collections.abc import Sequence

from dash import html

from forewarn.dashboard.components import ui
from forewarn.dashboard.components.annotations import finding_sentence, span_of, verdict_badge
from forewarn.dashboard.components.coverage import check_tables, coverage_note
from forewarn.dashboard.components.evidence import Evidence, by_gravity, departures
from forewarn.dashboard.wording import (
    KINDS,
    METHODS,
    UNKNOWN,
    arrival,
    clock,
    duration,
    label,
    lead_time,
    moment,
)
from forewarn.engine.episodes import Episode, group_episodes
from forewarn.service.aliases import anonymous
from forewarn.service.annotations import Annotation
from forewarn.service.findings import StoredFinding
from forewarn.service.flights import FlightDetails
from forewarn.service.spin.flights import state_finding
from forewarn.service.verdicts import DISMISSED
from forewarn.service.views import counted

_MOST_ONSETS = 8
_MOST_CHANNELS = 12


def summary(
    evidence: Evidence,
    findings: Sequence[StoredFinding],
    annotations: Sequence[Annotation],
    chosen: StoredFinding | None,
) -> html.Section:
    flight, analysis = evidence.flight.summary, evidence.analysis
    doubt = " (the date is doubtful)" if flight.date_doubtful else ""
    particulars = {
        "Type": flight.type,
        "Aircraft": flight.aircraft,
        "Plan": flight.plan,
        "Flown": flight.flown and f"{flight.flown}{doubt}",
        "Airborne": duration(flight.airborne_s),
    }
    if analysis is None:
        words = "No detector has looked at this flight, so this report says nothing of its safety."
        status = ui.callout([html.Strong("Not analysed. "), words], tone="unknown")
        return ui.card("Summary", ui.facts(particulars), status)
    standing = by_gravity([one for one in findings if one.verdict not in DISMISSED])
    if lead := chosen or next(iter(standing), None):
        sentence = f"{KINDS[lead.kind]} at {clock(lead.start_s)}. {lead.summary}"
        particulars["Finding" if chosen else "Gravest finding"] = sentence
    actions = [action for annotation in annotations for action in annotation.actions]
    verdicts = Counter(finding.verdict for finding in findings)
    tiles = ui.stats(
        ui.stat(
            "Findings", len(findings), f"in {counted(len(group_episodes(findings)), 'episode')}"
        ),
        ui.stat("Confirmed", verdicts["confirmed"], f"{verdicts['follow_up']} to follow up"),
        ui.stat("Dismissed", len(findings) - len(standing), f"{verdicts[None]} without a verdict"),
        ui.stat("Open actions", sum(not one.done for one in actions), f"of {len(actions)}"),
    )
    stale = "A model, rule or label has changed since this analysis."
    return ui.card(
        "Summary",
        ui.facts(particulars),
        tiles,
        coverage_note(analysis),
        ui.callout([html.Strong("Out of date. "), stale], tone="unknown")
        if analysis.out_of_date
        else None,
        *(ui.callout(n.text, tone="medium") for n in evidence.flight.notes if n.kind == "doubtful"),
    )


def chronology(flight: FlightDetails, findings: Sequence[StoredFinding]) -> html.Div:
    ends = {"Lift-off": flight.summary.liftoff_s, "Touch-down": flight.summary.touchdown_s}
    events: list[tuple[float, list[ui.Child]]] = [
        (time_s, [name, None, None]) for name, time_s in ends.items() if time_s is not None
    ]
    events += (
        (one.start_s, [_sentence(one), ui.severity_badge(one.severity), _verdict(one)])
        for one in findings
    )
    rows = ([clock(time_s), *cells] for time_s, cells in sorted(events, key=lambda e: e[0]))
    return ui.table(["Elapsed", "What happened", "Severity", "Verdict"], rows)


def finding_table(findings: Sequence[StoredFinding]) -> html.Div:
    rows = (
        [
            _sentence(one),
            one.phase or UNKNOWN,
            span_of(one.start_s, one.end_s),
            clock(one.raised_s),
            _verdict(one),
        ]
        for one in findings
    )
    return ui.table(["Finding", "Phase", "Span", "Raised", "Verdict"], rows, {1, 2, 3})


def onsets(episode: Episode) -> ui.Child:
    """The order in which the variables left their baselines."""
    first = departures(episode, of_sensors=all(f.kind == "sensor_fault" for f in episode.findings))
    leads = {one.variable: lead_time(one.lead_s) for one in episode.lead_times}
    rows = [
        [label(one.variable), clock(one.start_s), clock(one.raised_s), leads.get(one.variable)]
        for one in first[:_MOST_ONSETS]
    ]
    warning = f"Warning before the {episode.outcome.kind}" if episode.outcome else None
    headers = ["Variable, the first to leave its baseline first", "Left it", "Raised", warning]
    return ui.table(headers, rows, {1, 2, 3}) if len(rows) > 1 or leads else None


def spin_answer(evidence: Evidence, findings: Sequence[StoredFinding]) -> ui.Child:
    """At the moment when the first stall or upset that stands could be raised."""
    events = (f for f in findings if f.kind in ("stall", "upset") and f.verdict not in DISMISSED)
    if (event := next(events, None)) is None:
        return None
    flight_id = evidence.flight.summary.id
    if (statement := state_finding(evidence.workspace, flight_id, event)) is None:
        return None
    words = anonymous(evidence.workspace, statement.text, flight_id)
    tiles = [ui.stat(one.label, one.value, one.note) for one in statement.figures]
    parts = [
        html.H3(f"Spin prediction at {clock(event.raised_s)}"),
        ui.callout(words, tone="medium" if tiles else "unknown"),
        ui.stats(*tiles) if tiles else None,
    ]
    return html.Div(parts, className="stack figure")


def data_quality(evidence: Evidence) -> html.Section:
    flight, analysis = evidence.flight, evidence.analysis
    notes = [[note.kind.capitalize(), note.text] for note in flight.notes]
    masked = sorted((c for c in flight.channels if c.masked), key=lambda c: -c.masked)
    named = [f"{label(c.name)} {c.masked:,} of {c.samples:,}" for c in masked[:_MOST_CHANNELS]]
    more = [counted(len(masked) - len(named), "other channel")] if masked[_MOST_CHANNELS:] else []
    return ui.card(
        "Data quality",
        html.P(
            f"{counted(len(flight.channels), 'channel')}. Samples that were masked, and which no "
            f"rule saw: {'; '.join([*named, *more]) or 'none'}."
        ),
        ui.table(["Note", "From reading the file"], notes) if notes else None,
        *check_tables(analysis.coverage if analysis else ()),
    )


def provenance(evidence: Evidence) -> html.Section:
    flight, analysis = evidence.flight, evidence.analysis
    simulated = "None: the flight was simulated." if flight.summary.simulated else UNKNOWN
    exact = evidence.workspace.actor.knows(flight.summary.id)
    facts: dict[str, ui.Child] = {
        "Source": f"{flight.summary.source} ({flight.format}), flight {flight.summary.id}",
        "SHA-256 of the file": html.Code(flight.original) if flight.original else simulated,
        "Analysed": arrival(analysis.analysed_at, exact=exact) if analysis else "Never",
    }
    if analysis and (model := analysis.model):
        facts["Model"] = (
            f"{model.label}, {METHODS[model.method].lower()} method, version {model.version} "
            f"(model {model.id}). Trained on {counted(model.flight_count, 'flight')} at "
            f"{moment(model.trained_at)} UTC, with seed {model.seed}. {analysis.why}"
        )
    elif analysis:
        facts["Model"] = f"None. {analysis.why}"
    facts["Times"] = (
        "Elapsed from the file’s first sample. “Raised” is when a live monitor could have known."
    )
    return ui.card("Source and model", ui.facts(facts))


def _sentence(finding: StoredFinding) -> list[ui.Child]:
    hint = " It looks like an exercise." if finding.intentional else ""
    return [*finding_sentence(finding), hint]


def _verdict(finding: StoredFinding) -> ui.Child:
    return verdict_badge(finding.verdict) or ui.badge("None yet", "unknown")
