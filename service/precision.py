"""How often each model and rule was right, going by people's verdicts."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from forewarn.db.tables.analyses import FindingRow
from forewarn.db.tables.annotations import JudgementRow
from forewarn.db.tables.flights import TypeRow
from forewarn.db.tables.models import ModelRow
from forewarn.engine.evaluation.estimates import Estimate, share
from forewarn.service.access import needs
from forewarn.service.choice import rules_of
from forewarn.service.flight_filter import FlightFilter, shows_simulated
from forewarn.service.memo import until_changed
from forewarn.service.models import summarise_model
from forewarn.service.workspace import Workspace

MEANING = (
    "Precision is the confirmed findings over those that were confirmed, false alarms or sensor "
    "faults. For the detector of sensor faults, that verdict is a hit. Intentional manoeuvres and "
    "follow-ups count neither way. It holds for what was reviewed: the queue brings the gravest "
    "first, and the rest may do worse. The intervals take findings as independent, so are too "
    "narrow where one flight gave many."
)


@dataclass(frozen=True)
class Precision:
    label: str
    model_id: int | None
    rule: str | None
    kind: str
    verdicts: dict[str, int]
    right: int
    wrong: int
    precision: Estimate | None  # with its 95% interval; None until one is right or wrong


@dataclass(frozen=True)
class Precisions:
    simulated: bool
    models: list[Precision]  # a model has one for each kind of finding that it makes
    rules: list[Precision]


@needs("aggregates")
@until_changed
def measure_precision(workspace: Workspace, *, simulated: bool | None = None) -> Precisions:
    """Of the findings that have a verdict, which are seldom a fair sample of all of them."""
    by = (JudgementRow.model_id, JudgementRow.kind, JudgementRow.rule, JudgementRow.verdict)
    models: dict[tuple[int, str], Counter[str]] = defaultdict(Counter)
    rules: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    with workspace.catalog.reading() as session:
        simulated = shows_simulated(session, FlightFilter(simulated=simulated))
        counts = select(*by, func.count()).filter_by(simulated=simulated).group_by(*by)
        for model_id, kind, rule, verdict, count in session.execute(counts):
            if verdict and model_id:
                models[model_id, kind][verdict] += count
            elif verdict and rule:
                rules[rule, kind][verdict] += count
        labels = _labels(session, [rule for rule, _ in rules])
        of_models = [
            _precision(_model_label(session, model_id), model_id, None, kind, verdicts)
            for (model_id, kind), verdicts in sorted(models.items(), reverse=True)
        ]
    of_rules = [_precision(labels[r], None, r, kind, v) for (r, kind), v in rules.items()]
    return Precisions(simulated, of_models, sorted(of_rules, key=lambda p: (-p.wrong, p.label)))


@needs("aggregates")
def rules_found(workspace: Workspace) -> dict[str, str]:
    """The labels of the rules that have made a finding, by id."""
    rules: list[str] = []
    with workspace.catalog.reading() as session:
        # One step along the index for each rule, where DISTINCT would read every finding.
        following = select(func.min(FindingRow.rule))
        while rule := session.scalar(following.where(FindingRow.rule > ["", *rules][-1])):
            rules.append(rule)
        return dict(sorted(_labels(session, rules).items(), key=lambda item: item[1]))


def _precision(
    label: str, model_id: int | None, rule: str | None, kind: str, verdicts: Counter[str]
) -> Precision:
    """An intentional manoeuvre was really flown but was no hazard, so it counts neither way."""
    right, wrong = verdicts["confirmed"], verdicts["false_alarm"]
    if kind == "sensor_fault":
        right += verdicts["sensor_fault"]
    else:
        wrong += verdicts["sensor_fault"]
    estimate = share(right, right + wrong)
    return Precision(label, model_id, rule, kind, dict(verdicts), right, wrong, estimate)


def _model_label(session: Session, model_id: int) -> str:
    model = summarise_model(session, session.get_one(ModelRow, model_id))
    return f"{model.label}, {model.method} method, version {model.version}"


def _labels(session: Session, rules: list[str]) -> dict[str, str]:
    types = session.scalars(select(TypeRow))
    known = {rule.id: rule.label for kind in types for rule in rules_of(kind).rules}
    return {rule: known.get(rule) or rule.replace("_", " ").capitalize() for rule in rules}
