from forewarn.engine.episodes import LeadTime, group_episodes
from forewarn.engine.findings import Finding, Onset


def finding(kind, start_s, end_s, severity="low", onsets=()):
    return Finding(kind, start_s, end_s, start_s + 7, severity, ("airspeed",), "", onsets=onsets)


def test_overlapping_findings_form_one_episode_with_the_worst_severity():
    first, second = group_episodes(
        [
            finding("exceedance", 500, 505),
            finding("precursor", 100, 300),
            finding("exceedance", 120, 125, "high"),
            finding("exceedance", 290, 320),
        ]
    )
    assert (first.start_s, first.end_s, first.raised_s, first.severity) == (100, 320, 107, "high")
    assert len(second.findings) == 1
    assert first.lead_times == ()


def test_lead_times_count_from_the_raising_and_leave_out_consequences():
    onsets = (Onset("airspeed", 100, 107), Onset("pitch", 158, 165), Onset("roll", 170, 177))
    stall = finding("stall", 160, 190, "high")
    (episode,) = group_episodes([finding("precursor", 100, 180, onsets=onsets), stall])
    assert episode.outcome == stall
    assert episode.lead_times == (LeadTime("airspeed", 53, 60), LeadTime("pitch", -5, 2))
