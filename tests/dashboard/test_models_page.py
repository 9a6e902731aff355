import shutil
from dataclasses import replace

import numpy as np
from playwright.sync_api import expect

from forewarn.engine.evaluation.evaluate import hold_out, summarise
from forewarn.engine.evaluation.faults import FAULTS
from forewarn.engine.evaluation.sensor_evaluation import summarise_sensors
from forewarn.engine.evaluation.sensor_points import Points
from forewarn.engine.evaluation.sensor_trials import run_sensor_trials
from forewarn.engine.precursors.study import Study, StudyCase
from forewarn.service import assessments
from forewarn.service.groups import Group
from forewarn.service.models import get_model, open_model
from forewarn.service.workspace import Workspace

TRUTH, FLAGGED = np.array([[True, True, False], [True, False, False]])


def test_a_model_shows_its_curve_and_the_chi_square_check_as_it_came_out(demo_site, page, plotted):
    card = get_model(demo_site.workspace, 1).card
    page.goto(f"{demo_site.url}/models")
    expect(page.get_by_text("Not evaluated.")).to_be_visible()
    assert len(plotted("learning-curve")[1]["y"]) == len(card.validation_loss)
    sensors = get_model(demo_site.workspace, 1).sensors
    assert len(plotted("sensor-curve")[1]["y"]) == len(sensors.validation_loss)
    expect(page.locator("#model-sensors")).to_contain_text(f"of {len(sensors.limits)} sensors")
    expect(page.locator("#model-sensors")).to_contain_text("not known yet")
    assert len(plotted("error-histograms")) == 2 * len(card.errors)
    rejected = sum(error.p_value < 0.05 for error in card.errors)
    expect(page.locator("main")).to_contain_text(f"for {rejected} of {len(card.errors)} variables")


def test_the_evaluation_and_study_are_shown_and_their_jobs_stop_and_restart(
    demo_folder, serve, page, axe, monkeypatch, tmp_path
):
    workspace = Workspace(shutil.copytree(demo_folder, tmp_path / "workspace"))

    # Training a model for each fold is tested with the engine. The page needs only a result.
    def evaluate_with_one_model(flights, method, seed, on_progress):
        trials = hold_out(flights[:3], lambda *_: open_model(workspace, 1), FAULTS[:3], seed)
        planted = run_sensor_trials(flights[0], open_model(workspace, 1).faults, 3, (seed,))
        points = dict.fromkeys(planted.trials, Points(TRUTH, {"MLSTM": FLAGGED}))
        sensors = summarise_sensors([planted], points)
        return replace(
            summarise(flights[:3], trials, FAULTS[:4], method, seed), sensor_faults=sensors
        )

    cases = (StudyCase((35, 25, 35), 0.02, 0.0345, 9), StudyCase((25,), 0.01, 0.0123, 7))
    study = Study(0, ("airspeed",), 4, 2, cases, cases, (0.3, 0.02), (0.4, 0.03))
    monkeypatch.setattr(assessments, "evaluate", evaluate_with_one_model)
    monkeypatch.setattr(assessments, "run_study", lambda *_, **__: study)
    result = assessments.evaluate_group(workspace, Group(1)).result
    assessments.study_group(workspace, Group(1))

    page.emulate_media(color_scheme="dark")
    page.goto(f"{serve(workspace.root).url}/models/1")
    alarms = result.false_alarms_an_hour
    tile = page.locator(".stat", has_text="False alarms an hour")
    expect(tile).to_contain_text(f"{alarms.value:.2f}{alarms.lower:.2f} to {alarms.upper:.2f}")
    fault = result.faults[0]
    expect(page.locator("tr", has_text=fault.description)).to_contain_text(
        f"{fault.found} of {fault.planted}"
    )
    expect(page.locator(".callout", has_text="Not tested")).to_contain_text(FAULTS[3].name)
    expect(page.locator("#model-evaluation")).to_contain_text("says nothing about real ones")
    impulses, sensors = result.sensor_faults.kinds[0], page.locator("#model-sensors")
    expect(sensors.locator("tbody tr").first).to_contain_text(f"Impulse{impulses.found} of 3")
    sensors.get_by_text("Point by point").click()
    expect(sensors.locator("tr", has_text="MLSTM").first).to_contain_text("50.0%0.0%100.0%0.67")
    expect(page.locator("#model-study tbody tr").first).to_contain_text("0.0123")
    axe()

    page.get_by_role("button", name="Evaluate again").click()
    page.get_by_role("button", name="Cancel").click()
    page.get_by_role("link", name="Jobs").click()
    job = page.locator("tr", has_text="Evaluate")
    job.get_by_role("button", name="Restart").click()
    expect(job).to_contain_text("Running")


def test_a_plan_overlays_its_flights_and_counts_their_findings(demo_site, page, choose):
    page.goto(f"{demo_site.url}/plans")
    page.get_by_role("link", name="KATL-KMEM").click()
    expect(page.locator("#plan-bands .js-plotly-plot")).to_have_count(4)
    expect(page.locator("#plan-bands")).to_contain_text("Airspeed (kt)")
    choose(page.locator("#plan-variables"), "Engine 3 N1")
    expect(page.locator("#plan-bands")).to_contain_text("Engine 3 N1 (%)")
    expect(page.locator("#plan-findings table").first).to_contain_text("Engine 3")
    page.get_by_text("Paper", exact=True).click()
    expect(page.locator("#plan-findings")).to_contain_text(
        "None of these flights has been analysed"
    )


def test_addresses_that_lead_nowhere_say_so(demo_site, page, go):
    page.goto(f"{demo_site.url}/flights/99")
    expect(page.locator("main")).to_contain_text("There is no flight 99")
    causes = {
        "/nowhere": "No page has this address",
        f"/models/{10**30}": "There is no model",
        "/plans/1?plan=A-B": "There are no flights",
    }
    for address, cause in causes.items():
        go(address)
        expect(page.locator("main")).to_contain_text(cause)
    page.goto(f"{demo_site.url}/flights/1?from=nan&to=-5&finding=x&clock=y&add=z")
    expect(page.locator("[data-readout=time]")).not_to_be_empty()
    go(f"/?type={10**30}&since=never&finding=x&plan=y")
    expect(page.locator("main")).to_contain_text("Nothing matches")
