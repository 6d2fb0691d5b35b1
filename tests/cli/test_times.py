"""The time to which activity is corrected: through midnight, gates and beds, and never twice."""

from typing import Any

import numpy as np
import pytest
from cylinder import MIDDLE, SLICE_MM, VIEWS, counts, save_scan
from support import attributes, load, osem, refusal

HALF_LIFE_H = 6.015
RECON = "recon --iterations 2 --calibration 70 --mu none --force -o image.h5"
BRIEF = {"view_duration_s": np.full(VIEWS, 0.01)}


def level(flags: str, scans: str = "scan.h5") -> float:
    osem(f"{RECON} {scans} {flags}")
    return float(load("image.h5")[MIDDLE].mean())


def hours_corrected(flags: str, **study: Any) -> float:
    save_scan("scan.h5", counts(), arrays=BRIEF, **{"nuclide": "Tc-99m", "start_date": "20250101"} | study)
    uncorrected = level("")
    return float(HALF_LIFE_H * np.log2(level(flags) / uncorrected))


@pytest.mark.parametrize(
    ("when", "study", "hours", "stamp"),
    [
        ("22:45", {"start_time": "011500"}, 2.5, "20241231T224500"),
        ("05:00", {"start_time": "200000"}, 15, "20250101T050000"),
        ("05:00", {"start_time": "200000", "start_date": ""}, 15, "050000"),
        ("injection", {"start_time": "011500", "injection_time": "224500"}, 2.5, "20241231T224500"),
        (
            "injection",
            {"start_time": "0900", "injection_time": "1000", "injection_date": "20241231"},
            23,
            "20241231T100000",
        ),
        (
            "10:00",
            {"start_time": "0900", "injection_time": "1000", "injection_date": "20241231"},
            23,
            "20241231T100000",
        ),
        ("start", {"start_time": "090000", "decay_to": "20250101T070000"}, -2, "20250101T090000"),
        ("06:00", {"start_time": "090000", "decay_to": "start"}, 3, "20250101T060000"),
    ],
)
def test_the_reference_time_gets_its_day(when: str, study: dict[str, str], hours: float, stamp: str) -> None:
    assert hours_corrected(f"--decay-to {when}", **study) == pytest.approx(hours, abs=0.005)
    assert attributes("image.h5")["decay_to"] == stamp


@pytest.mark.parametrize(
    ("when", "study", "cause"),
    [
        ("injection", {}, "when the injection was"),
        ("injection", {"injection_time": "090000", "nuclide": "I-131"}, "days later"),
        ("injection", {"injection_time": "090000", "injection_date": "20250102"}, "after the scan's start"),
        ("00:10", {}, "give its date too"),
    ],
)
def test_a_reference_time_in_doubt_is_refused(when: str, study: dict[str, str], cause: str) -> None:
    known = {"nuclide": "Tc-99m", "start_date": "20250101", "start_time": "233000"}
    save_scan("scan.h5", counts(), arrays=BRIEF, **known | study)
    assert cause in refusal(f"{RECON} scan.h5 --decay-to {when}")


def test_counts_that_were_corrected_during_a_long_scan_are_not_weighted_again() -> None:
    save_scan(
        "scan.h5", counts(), arrays={"view_duration_s": np.full(VIEWS, 900.0)}, nuclide="Tc-99m", decay_to="start"
    )
    assert level("--decay-to start") == pytest.approx(level(""), rel=1e-6)


def test_a_short_gate_keeps_its_time_through_a_conversion() -> None:
    shares = [1.25] * VIEWS + [0.75] * VIEWS
    save_scan("scan.h5", 1.25 * counts(), 0.75 * counts(), arrays=BRIEF, time_slots=2, slot_shares=shares)
    osem("convert scan.h5 --time-slot 2 -o second.h5")
    want = level("--time-slot 1")
    assert level("--time-slot 2") == pytest.approx(want, rel=1e-4)
    assert level("", "second.h5") == pytest.approx(want, rel=1e-4)


@pytest.mark.parametrize("flags", ["", "--decay-to start"])
def test_beds_on_either_side_of_midnight_show_one_activity(flags: str) -> None:
    for name, z_mm, date, time, hours in (
        ("b", 0, "20250102", "003000", 1),
        ("a", -4 * SLICE_MM, "20250101", "233000", 0),
    ):
        study = {"nuclide": "Tc-99m", "start_date": date, "start_time": time, "first_row_mm": [0, 0, z_mm]}
        save_scan(f"{name}.h5", counts() * 2 ** (-hours / HALF_LIFE_H), arrays=BRIEF, **study)
    want = level(flags, "a.h5")
    level(flags, "b.h5 a.h5")
    assert load("image.h5")[MIDDLE].mean(axis=(1, 2)) == pytest.approx(np.full(12, want), rel=1e-3)
    assert attributes("image.h5")["start_time"] == "233000"


@pytest.mark.parametrize(
    ("when", "study", "cause"),
    [
        ("injection", {"injection_time": "1040"}, "23.3 h before the scan's start, or 0.667 h after it"),
        ("2024-12-28T10:00", {}, "16 half-lives"),
        ("08:00", {"energy_windows": [["peak", [[187.2, 228.8]]]]}, "holds no line of Tc-99m"),
    ],
)
def test_a_correction_that_rests_on_a_doubtful_fact_is_refused(when: str, study: dict[str, Any], cause: str) -> None:
    facts = {"nuclide": "Tc-99m", "start_date": "20250101", "start_time": "1000"} | study
    save_scan("scan.h5", counts(), arrays=BRIEF, **facts)
    assert cause in refusal(f"{RECON} scan.h5 --decay-to {when}")
