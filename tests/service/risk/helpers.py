from forewarn.engine.risk.months import shifted
from forewarn.service.risk.overview import monthly_index

PLAIN, WITH_IDS = "date,category,severity", "id,date,category,severity"


def index(workspace):
    return {month.month: month.index for month in monthly_index(workspace)}


def steady(months, first="2020-01"):
    rows = (
        f"{shifted(first, at)}-28,weather,incident"
        for at in range(months)
        for _ in range(5 + at % 5)
    )
    return [PLAIN, *rows]
