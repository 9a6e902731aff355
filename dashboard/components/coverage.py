"""Which checks could run on a flight, and what the others lacked."""

from collections import defaultdict
from collections.abc import Sequence

from dash import html

from forewarn.dashboard.components import ui
from forewarn.dashboard.wording import label
from forewarn.engine.findings import Coverage
from forewarn.service.findings import StoredAnalysis
from forewarn.service.views import counted


def coverage_note(analysis: StoredAnalysis, address: str | None = None) -> ui.Child:
    """What silence is worth: it holds only for the checks that ran."""
    from forewarn.engine.precursors.stream import CHECK  # brings the detectors along

    ran = sum(check.assessed for check in analysis.coverage)
    precursors = next(check for check in analysis.coverage if check.check == CHECK)
    found, share = bool(analysis.findings), f"{ran} of {counted(len(analysis.coverage), 'check')}"
    checks: list[ui.Child] = [ui.link(share, address) if address else share, " could run. "]
    if not ran:
        return ui.callout([html.Strong("Not assessed. "), precursors.reason], tone="unknown")
    if analysis.method == "paper":
        lead = "" if found else "No precursor found. "
        return ui.callout(
            [html.Strong(lead), "The paper’s method checks no rules."], tone="unknown"
        )
    if not precursors.assessed:
        lead = "Precursors not assessed. " if found else "No rule broken, precursors not assessed. "
        reason = precursors.reason if analysis.model else None  # else it stands beneath the list
        return ui.callout([html.Strong(lead), *checks, reason], tone="unknown")
    if not found:
        return ui.callout([html.Strong("Nothing found. "), *checks, precursors.reason], tone="good")
    return html.P([*checks, precursors.reason], className="muted")


def check_tables(coverage: Sequence[Coverage]) -> list[html.Div]:
    """Those that could not run, then those that ran in part. One cause is given once."""
    tables = []
    for heading, assessed in (("Could not run", False), ("Ran only in part", True)):
        by_cause = defaultdict(list)
        for check in coverage:
            if check.assessed == assessed and (not assessed or check.reason or check.missing):
                cause = check.reason or f"It lacks {', '.join(map(label, check.missing))}."
                by_cause[cause].append(check.label)
        if rows := [["; ".join(checks), cause] for cause, checks in by_cause.items()]:
            tables.append(html.Div(ui.table([heading, "Why"], rows), className="checks"))
    return tables
