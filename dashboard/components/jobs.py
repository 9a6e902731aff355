"""A job with its progress, and the buttons that stop it and start it again."""

from dash import html

from forewarn.dashboard.actions import action, button
from forewarn.dashboard.components import ui
from forewarn.dashboard.page import workspace
from forewarn.service.jobs import Job, cancel, restart


@action
def cancel_job(job_id: int) -> None:
    cancel(workspace(), job_id)


@action
def restart_job(job_id: int) -> None:
    restart(workspace(), job_id)


def job_button(job: Job) -> ui.Child:
    if job.active:
        return button(
            "Cancel", cancel_job, look="quiet", disabled=job.cancel_requested, job_id=job.id
        )
    if job.status == "done":
        return None
    return button("Restart", restart_job, look="quiet", job_id=job.id)


def job_progress(job: Job) -> ui.Child:
    """For one that is active, failed or cancelled."""
    title = html.Strong(job.title)
    if not job.active:
        text = [title, f": {job.message}"]
        return ui.callout(
            text, job_button(job), tone="high" if job.status == "failed" else "neutral"
        )
    head = ui.row(title, ui.muted(job.message), job_button(job))
    return html.Div([head, ui.progress(job.fraction, job.title)], className="job")


def unfinished(jobs: list[Job]) -> list[ui.Child]:
    """The active ones, and the newest of each kind if it failed or was cancelled."""
    newest = {job.kind: job for job in sorted(jobs, key=lambda job: job.id)}
    shown = (j for j in jobs if j.active or (j.status != "done" and newest[j.kind] is j))
    return [job_progress(job) for job in shown]
