"""Flights, their findings, and a gatekeeper's disclosures."""

from dataclasses import replace
from datetime import date, datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from forewarn.dashboard.api.endpoint import ById, ByOffset, Given, Id, Listing, endpoint, page_of
from forewarn.dashboard.page import workspace
from forewarn.engine.findings import Coverage, FindingKind, Severity
from forewarn.service import disclosures, finding_pages, findings, fleet
from forewarn.service.findings import StoredFinding
from forewarn.service.flight_filter import FlightFilter, Status
from forewarn.service.groups import filter_for
from forewarn.service.verdicts import Verdict


class Flight(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int
    source: str = Field(description="The file's name, or its alias.")
    aircraft: str | None = Field(description="The registration, or its alias.")
    type: str
    origin: str | None
    destination: str | None
    month: str | None
    flown_at: datetime | None = Field(description="Null unless the identity is disclosed.")
    date_doubtful: bool
    liftoff_s: float | None
    touchdown_s: float | None
    airborne_s: float
    simulated: bool
    status: Status
    precursors_assessed: bool = Field(description="If false, no findings is no good news.")
    concern: float | None
    severity: Severity | None
    headline: str | None
    finding_count: int | None = Field(description="Null until it is analysed.")


class Analysis(BaseModel):
    status: Status
    simulated: bool
    model_id: int | None = None
    why: str | None = Field(default=None, description="Which model scored it, or why none did.")
    findings: list[StoredFinding] | None = Field(default=None, description="Null: not analysed.")
    coverage: list[Coverage] = Field(
        default=[], description="For each check, whether it could run."
    )


class Filters(Given):
    type: str | None = None
    plan: str | None = Field(None, description="Like KMSP-KCLE.")
    aircraft: str | None = Field(None, description="As flights show it.")
    since: date | None = Field(None, description="Where dates are hidden, from that day's month.")
    until: date | None = Field(None, description="Inclusive, and widened in the same way.")
    simulated: bool | None = Field(
        None, description="By default false, unless there is only the demo."
    )
    status: Status | None = None
    kind: FindingKind | None = None
    severity: Severity | None = Field(None, description="At least.")
    verdict: Verdict | Literal["unreviewed"] | None = None

    def where(self) -> FlightFilter:
        rest = self.model_dump(include=Filters.model_fields.keys() - {"type", "plan"})
        return replace(filter_for(workspace(), self.type, self.plan), **rest)


class FlightQuery(Filters, ByOffset):
    sort: Literal["id", "concern", "flown_at", "airborne_s"] = "id"
    descending: bool = False


class FindingQuery(Filters, ById):
    pass


class DisclosureRequest(Given):
    reason: str
    flight_id: Id | None = Field(description="Null for every flight.")


@endpoint("GET", "/flights", "flights")
def list_flights(query: FlightQuery) -> Listing[Flight]:
    """List flights."""
    flights = fleet.list_flights(
        workspace(),
        query.where(),
        sort=query.sort,
        descending=query.descending,
        offset=query.offset,
        limit=query.limit + 1,
    )
    return page_of(Flight, flights, query)


@endpoint("GET", "/flights/<int:flight_id>", "flights")
def get_flight(flight_id: int) -> Flight:
    """One flight."""
    return Flight.model_validate(fleet.get_summary(workspace(), flight_id))


@endpoint("GET", "/flights/<int:flight_id>/findings", "flights")
def get_analysis(flight_id: int) -> Analysis:
    """A flight's findings, and which checks could run on it.

    A finding's id lasts until its flight is analysed again. Its annotation lasts beyond that.
    """
    flight = fleet.get_summary(workspace(), flight_id)
    if (analysis := findings.get_analysis(workspace(), flight_id)) is None:
        return Analysis(status="not_analysed", simulated=flight.simulated)
    return Analysis(
        status=flight.status,
        simulated=flight.simulated,
        model_id=analysis.model.id if analysis.model else None,
        why=analysis.why,
        findings=list(analysis.findings),
        coverage=list(analysis.coverage),
    )


@endpoint("GET", "/findings", "flights")
def list_findings(query: FindingQuery) -> Listing[finding_pages.FleetFinding]:
    """List the findings of many flights, by id.

    A flight that has none here may not have been analysed, or not by every check.
    """
    found = finding_pages.list_findings(
        workspace(), query.where(), after_id=query.after, limit=query.limit + 1
    )
    return page_of(finding_pages.FleetFinding, found, query)


@endpoint("POST", "/disclosures", "identities", status=201)
def disclose(body: DisclosureRequest) -> disclosures.Disclosure:
    """Give a reason, which is logged, and see identities until ends_at."""
    return disclosures.disclose(workspace(), body.reason, body.flight_id)
