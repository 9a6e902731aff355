"""The monthly risk index and its forecast."""

from pydantic import BaseModel, Field

from forewarn.dashboard.api.endpoint import ByOffset, Given, Listing, endpoint, page_of
from forewarn.dashboard.page import workspace
from forewarn.engine.risk.counts import HORIZON
from forewarn.engine.risk.forecast import MonthForecast
from forewarn.engine.risk.index import Exposure
from forewarn.service.risk.forecasting import forecast_index
from forewarn.service.risk.overview import MonthIndex, monthly_index


class IndexQuery(ByOffset):
    until: str | None = Field(None, description="The last month, as 2030-04.")


class ForecastQuery(Given):
    months: int = Field(6, ge=1, le=HORIZON)
    until: str | None = Field(None, description="The last month to forecast from, as 2030-04.")
    per: Exposure | None = Field(None, description="For the index per 1,000 of them.")


class Forecast(BaseModel):
    origin: str = Field(description="The last month that it saw.")
    method: str
    simulated: bool
    months: list[MonthForecast]


@endpoint("GET", "/risk/index", "aggregates")
def list_risk_index(query: IndexQuery) -> Listing[MonthIndex]:
    """The index of each month, the earliest first. In a missing month the figures are null."""
    months = monthly_index(workspace(), query.until)
    return page_of(MonthIndex, months[query.offset : query.offset + query.limit + 1], query)


@endpoint("GET", "/risk/forecast", "aggregates")
def forecast_risk(query: ForecastQuery) -> Forecast:
    """The index of the coming months, with 80% and 95% intervals, in total and by category."""
    made = forecast_index(workspace(), query.until, query.per)
    return Forecast(
        origin=made.origin,
        method=made.method,
        simulated=any(month.simulated for month in monthly_index(workspace())),
        months=made.months[: query.months],
    )
