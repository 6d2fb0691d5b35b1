"""Tracers and times in DICOM files."""

from typing import Any

import numpy as np
import pytest
from dicom_files import (
    RECON,
    assert_valid,
    code,
    convert,
    converted,
    item,
    pydicom,
    random_counts,
    small_scan,
    tomo,
    window,
    write,
    write_series,
)
from support import attributes, load, osem

CALIBRATED = f"{RECON} --calibration 80 --mu none"


def drug(value: str, meaning: str, **more: Any) -> Any:
    return item(RadionuclideCodeSequence=[code(value, meaning)], **more)


def test_every_tracer_is_read_with_its_injection_in_the_file_s_time_zone_and_its_dose_in_mbq() -> None:
    drugs = [
        drug(
            "56609000", "Indium", RadiopharmaceuticalStartDateTime="20231230233000+0000", RadionuclideTotalDose=1.85e8
        ),
        drug(
            "X1", "^203^Mercury", RadiopharmaceuticalStartTime="0815", RadionuclideTotalDose=9, RadionuclideHalfLife=4e6
        ),
    ]
    scan = small_scan(RadiopharmaceuticalInformationSequence=drugs, TimezoneOffsetFromUTC="+0100")
    scan.EnergyWindowInformationSequence = [window("99mTc peak", 126, 154)]
    first = {"nuclide": "In-111", "injection_date": "20231231", "injection_time": "003000", "injected_mbq": 185}
    second = {"tracer2_injection_time": "081500", "tracer2_injected_mbq": 9, "tracer2_half_life_s": 4e6}
    assert converted(scan)[0].items() >= (first | second | {"tracer3_nuclide": "Tc-99m"}).items()


def test_a_dose_with_no_nuclide_is_the_window_s_and_an_unfilled_time_is_no_injection() -> None:
    scan = small_scan(RadiopharmaceuticalInformationSequence=[item(RadionuclideTotalDose=7400)])
    scan.EnergyWindowInformationSequence = [window("Lu177_EM", 187, 229)]
    assert converted(scan)[0].items() >= {"nuclide": "Lu-177", "injected_mbq": 7400}.items()
    scan.RadiopharmaceuticalInformationSequence = [item(RadionuclideTotalDose=0, RadiopharmaceuticalStartTime="000000")]
    assert "injection_time" not in converted(scan)[0]


def test_a_start_with_no_date_is_dated_by_its_series_across_midnight() -> None:
    found, _ = converted(small_scan(AcquisitionTime="000400", SeriesDate="20240229", SeriesTime="235500"))
    assert (found["start_date"], found["start_time"]) == ("20240301", "000400")


@pytest.mark.parametrize(("correction", "moment"), [("START", "20240102T101500"), ("ADMIN", "091000"), ("NONE", None)])
def test_a_pet_series_says_what_it_is_corrected_to(correction: str, moment: str | None) -> None:
    tags = {
        "DecayCorrection": correction,
        "SeriesDate": "20240102",
        "SeriesTime": "101500",
        "AcquisitionTime": "103000",
        "RadiopharmaceuticalInformationSequence": [item(RadiopharmaceuticalStartTime="091000")],
    }
    write_series("pet", np.zeros((2, 4, 4)), np.zeros(3), np.diag([4, 4, 4]), "PT", **tags)
    convert("pet")
    assert attributes("out.h5").get("decay_to") == moment


def test_corrections_that_the_camera_made_are_known() -> None:
    found, log = converted(small_scan(CorrectedImage=["DECY", "ATTN", "SCAT"]))
    assert found["decay_to"] == "start"
    assert "already corrected for attenuation" in log and "already corrected for scatter" in log


@pytest.mark.parametrize(
    ("tags", "heads"),
    [
        ({"Manufacturer": "GE Healthcare"}, 2),
        ({"InstanceCreatorUID": "1.2.840.113619.6.1"}, 2),
        ({"NumberOfDetectors": 4}, 4),
        ({"Manufacturer": "GE MEDICAL SYSTEMS", "ManufacturerModelName": "Brivo NM615"}, 1),
        ({"Manufacturer": "Generic"}, 1),
    ],
)
def test_heads_that_are_listed_as_one_detector_counted_at_once(tags: dict[str, Any], heads: int) -> None:
    converted(small_scan(**tags))
    assert list(load("out.h5", "view_start_s")) == list(20 * np.arange(8 // heads)) * heads


def gated(times_ms: Any, **more: Any) -> Any:
    """Two heads stop 6 times for 20 s, and the three slots hold the same counts."""
    scan = tomo(random_counts(1, 2, 1, 1, 6, 2, 8).repeat(3, axis=3), 30, (0, 180))
    data = [item(TimeSlotInformationSequence=[item(TimeSlotTime=ms) for ms in row]) for row in times_ms]
    scan.update({"GatedInformationSequence": [item(DataInformationSequence=data)]} | more)
    return scan


@pytest.mark.parametrize(
    ("times_ms", "view_s"),
    [
        ([[7000, 7000, 4000]], [6] * 12),
        ([[42000, 42000, 24000]], [6] * 12),
        ([[350, 350, 200]], [20 / 3] * 12),
        ([[7000, 7000, 4000]] * 4 + [[3500, 3500, 2000], [0, 0, 0]], [6, 6, 6, 6, 3, 0] * 2),
    ],
    ids=["one view", "all views", "one beat", "each view"],
)
def test_time_slot_time_is_understood_by_its_size_whoever_the_maker(times_ms: Any, view_s: list[float]) -> None:
    assert "warning" not in converted(gated(times_ms))[1]
    assert np.allclose(load("out.h5", "view_duration_s"), view_s)


def test_a_shorter_slot_with_the_same_counts_has_more_activity() -> None:
    write(gated([[350, 350, 200]]))
    osem(f"{CALIBRATED} -o image.h5")
    assert np.allclose(load("image_slot3.h5"), 1.75 * load("image_slot1.h5"), rtol=1e-4)


def test_slot_times_that_fit_no_slots_draw_a_warning() -> None:
    assert "equally long" in converted(gated([[7000, 4000]]))[1]


@pytest.mark.parametrize(
    ("flag", "correction", "moment"),
    [
        ("--decay-to injection", "ADMIN", "20240630221500"),
        ("--decay-to start", "START", "20240701014000"),
        ("--decay-to 2024-06-30T23:00", "START", "20240630230000"),
        ("", "NONE", None),
    ],
)
def test_an_image_has_the_tags_for_an_suv_and_keeps_its_moment(flag: str, correction: str, moment: str | None) -> None:
    given = drug("72454006", "Tc", RadiopharmaceuticalStartDateTime="20240630221500", RadionuclideTotalDose=555)
    start = {"AcquisitionDate": "20240701", "AcquisitionTime": "014000"}
    write(small_scan(RadiopharmaceuticalInformationSequence=[given], PatientWeight=58, **start))
    osem(f"{CALIBRATED} {flag} -o image.dcm")
    convert("image.dcm", "copy.dcm")
    for image in map(pydicom.dcmread, ("image.dcm", "copy.dcm")):
        assert (image.Units, image.DecayCorrection, image.get("DecayCorrectionDateTime")) == (
            "BQML",
            correction,
            moment,
        )
        assert image.SeriesDate + image.SeriesTime == (moment or "20240701014000")
        assert (image.CorrectedImage == "DECY") == bool(moment)
        (tracer,) = image.RadiopharmaceuticalInformationSequence
        assert (tracer.RadiopharmaceuticalStartTime, tracer.RadionuclideTotalDose, image.PatientWeight) == (
            "221500",
            555,
            58,
        )
        assert tracer.RadionuclideHalfLife == pytest.approx(6.01 * 3600, rel=2e-3)
    assert_valid("image.dcm")
