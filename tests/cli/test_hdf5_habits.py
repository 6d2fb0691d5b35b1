"""HDF5 as h5py and MATLAB users write it: it means what the plain file means, or the name at fault is pointed out."""

import os
import subprocess
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pytest
from support import RECON, SANITIZED, VIEWS, Arrays, attributes, load, osem, random_scan, refusal, save

CONVERT = "convert scan.h5 -o read.h5"
COUNTS = random_scan()
ANGLES = 15 + 36.0 * np.arange(VIEWS)
SIZES = {"bin_size_mm": 2.5, "slice_size_mm": 5, "centre_bin": 6.25}
PER_VIEW = {"angles_deg": ANGLES, "radius_mm": np.full(VIEWS, 175), "view_duration_s": np.full(VIEWS, 12)}


def assert_read_as_the_plain_file() -> dict[str, Any]:
    assert "dataset-names" not in osem(CONVERT).stderr
    for name, values in (COUNTS | PER_VIEW).items():
        assert load("read.h5", name) == pytest.approx(values)
    read = attributes("read.h5")
    assert {name: read[name] for name in SIZES} == pytest.approx(SIZES)
    return read


@pytest.mark.parametrize(("extras", "ordered"), [(0, False), (0, True), (40, False), (40, True)])
def test_attributes_that_an_old_library_cannot_decode_hide_no_others(extras: int, ordered: bool) -> None:
    with h5py.File("scan.h5", "w", libver="latest", track_order=ordered, userblock_size=512 * ordered) as file:
        file.attrs.update(checked=False, pair=np.array((1, 2.0), "i4,f8"))
        file.update(COUNTS | PER_VIEW | {"usable": np.ones(VIEWS, bool)})
        file.attrs.update({f"note{number}": [True, number][number % 2] for number in range(extras)})
        file.attrs.update(SIZES | {"nuclide": "I-123", "modality": np.bytes_("SPECT"), "first_row_mm": [1, 2, -3]})
    read = assert_read_as_the_plain_file()
    assert (read["nuclide"], read["modality"], read["first_row_mm"]) == ("I-123", "SPECT", "[1.0,2.0,-3.0]")


@pytest.mark.parametrize("libver", ["earliest", "latest"])
def test_a_boolean_that_osem_needs_is_read(libver: str) -> None:
    with h5py.File("scan.h5", "w", libver=libver) as file:
        file.update(COUNTS)
        file.attrs.update(rows_run_to_feet=False, from_scanner=True)
    osem(CONVERT)
    assert (attributes("read.h5")["rows_run_to_feet"], attributes("read.h5")["from_scanner"]) == (0, 1)


HABITS: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "one for all views": ({"angles_deg": ANGLES, "radius_mm": 175, "view_duration_s": [12]}, SIZES),
    "all attributes": ({}, SIZES | {"angles_deg": ANGLES, "radius_mm": 175.0, "view_duration_s": 12}),
    "all matrices": ({name: np.atleast_2d(values) for name, values in (PER_VIEW | SIZES).items()}, {}),
    "numbers as text": (PER_VIEW, {"bin_size_mm": "2.5", "slice_size_mm": np.bytes_("5  "), "centre_bin": b"6.25"}),
    "other units": (
        {"Angles (rad)": np.radians(ANGLES), "radius_cm": 17.5, "viewDurationMs": np.full(VIEWS, 12000)},
        {"BinSizeCm": 0.25, "slice-size-microns": 5000, "center_bin": 6.25},
    ),
    "unrelated extras": (
        PER_VIEW | {"truth": np.ones((3, 5, 7)), "notes": "none", "angles": ANGLES, "scatter/method": "tew"},
        SIZES | {"operator": "A. B.", "phantom_radius_mm": 90, "bins": 13, "slices": 3, "scatter": "none"},
    ),
}


@pytest.mark.parametrize("habit", HABITS)
def test_values_whose_meaning_is_certain_are_read(habit: str) -> None:
    save("scan.h5", COUNTS | HABITS[habit][0], HABITS[habit][1])
    assert_read_as_the_plain_file()


def test_attributes_may_be_on_the_arrays() -> None:
    save("scan.h5", COUNTS | {"angles_deg": ANGLES, "radius": np.full(VIEWS, 0.175)})
    with h5py.File("scan.h5", "a") as file:
        file["projections"].attrs.update(SIZES | {"view_duration_s": 12})
        file["radius"].attrs["units"] = "metres"
    assert_read_as_the_plain_file()
    with h5py.File("scan.h5", "a") as file:
        file["angles_deg"].attrs["units"] = "rad"
    assert "/angles_deg has the units 'rad'" in refusal(CONVERT, "--force")


@pytest.mark.usefixtures("tables")
@pytest.mark.parametrize(
    ("arrays", "attrs", "right"),
    [
        ({"addtive": COUNTS["projections"]}, {}, "/additive"),
        ({"additive_term": COUNTS["projections"]}, {}, "/additive"),
        ({"slice_normaliztion": COUNTS["projections"]}, {}, "/slice_normalization"),
        ({"Angles": ANGLES}, {}, "/angles_deg"),
        ({"raduis_cm": 17}, {}, "/radius_mm"),
        ({}, {"slice_size": 4}, "slice_size_mm"),
        ({}, {"centre_bins": 6}, "centre_bin"),
    ],
)
def test_a_misspelt_name_is_refused_with_the_right_one(arrays: Arrays, attrs: dict[str, Any], right: str) -> None:
    save("scan.h5", COUNTS | arrays, attrs)
    error = refusal(RECON)
    assert all(words in error for words in (*arrays, *attrs, f"{right} is missing", "--accept dataset-names")), error


@pytest.mark.usefixtures("tables")
def test_another_programs_word_draws_a_warning_and_a_slip_may_be_accepted() -> None:
    save("scan.h5", COUNTS | {"randoms": COUNTS["projections"] / 9}, {"bin_size": 3})
    lines = osem(RECON, "--iterations", 1, "--accept", "dataset-names").stderr.splitlines()
    assert [line.endswith("accepted]") for line in lines if "[dataset-names" in line] == [False, True]


@pytest.mark.usefixtures("scan")
def test_a_misspelt_table_is_refused(tables: Arrays) -> None:
    save("tables.h5", tables | {"LSF_axiale": np.ones((6, 3))})
    assert "/LSF_axiale is not a name that osem reads" in refusal(RECON)


def test_a_boolean_volume_is_zeros_and_ones() -> None:
    mask = np.random.default_rng(4).random((3, 5, 7)) > 0.5
    save("mask.h5", {"image": mask}, {"voxel_size_cm": 0.3, "slice_size_mm": 3}, compression="gzip")
    osem("convert mask.h5 -o read.h5")
    assert np.array_equal(load("read.h5"), mask)
    assert attributes("read.h5")["voxel_size_mm"] == pytest.approx(3)


def test_a_file_that_is_being_written_is_refused() -> None:
    with h5py.File("scan.h5", "w", locking=True) as file:
        file.update(COUNTS)
        file.flush()
        assert "open for writing" in refusal(CONVERT)


@pytest.mark.skipif(SANITIZED, reason="the sanitizer's library must be loaded first")
@pytest.mark.parametrize("error", ["ENOLCK", "EOPNOTSUPP"])
def test_files_and_their_sources_are_read_and_written_where_locks_fail(error: str) -> None:
    Path("no_locks.c").write_text(f"#include <errno.h>\nint flock(int file, int how) {{ errno = {error}; return -1; }}")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", "no_locks.so", "no_locks.c"], check=True)
    save("counts.h5", COUNTS)
    save("angles.h5", PER_VIEW)
    layout = h5py.VirtualLayout(COUNTS["projections"].shape, "f4")
    layout[:] = h5py.VirtualSource("counts.h5", "projections", layout.shape)
    with h5py.File("scan.h5", "w") as file:
        file.create_virtual_dataset("projections", layout)
        file["angles_deg"] = h5py.ExternalLink("angles.h5", "angles_deg")
    osem(CONVERT, env=os.environ | {"LD_PRELOAD": str(Path("no_locks.so").absolute())})
    assert np.array_equal(load("read.h5", "projections"), COUNTS["projections"])
    assert np.array_equal(load("read.h5", "angles_deg"), ANGLES)
