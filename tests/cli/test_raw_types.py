"""`osem import` tells a raw file's type from its values."""

import numpy as np
import pytest
from interfile_files import SCAN, save_interfile
from support import Array, load, osem, refusal

VIEWS, BINS = 24, 40
IMPORT = f"import --views {VIEWS} --bins {BINS} --projections counts.bin -o scan.h5 --force"


def sinograms(peak: float, noisy: bool = True) -> Array:
    """Of a disc that is off the axis."""
    centres = 19.5 + 6 * np.sin(np.linspace(0, 6, VIEWS))[:, None]
    mean = peak * np.sqrt(np.maximum(0, 1 - ((np.arange(BINS) - centres) / 11.3) ** 2)) * np.ones((8, 1, 1))
    return np.asarray(np.random.default_rng(5).poisson(mean) if noisy else mean)


def flags_for(code: str) -> str:
    return f"--count-type {np.dtype(code).name}" + " --big-endian" * code.startswith(">")


@pytest.mark.parametrize(
    ("stored", "read", "peak", "noisy"),
    [
        ("<f8", "<f4", 0.7, True),
        ("<f8", "<f4", 400, False),
        ("<f4", "<f8", 60, True),
        ("<f4", "<f8", 60, False),
        (">f4", "<f4", 60, True),
        ("<f4", ">f4", 60, False),
        (">f8", "<f4", 60, True),
        ("<i4", "<f4", 60, True),
        ("<f4", "<i4", 60, True),
        ("<u2", "<f4", 60, True),
        ("<u2", "<f4", 20000, True),
        ("<u2", "<i4", 60, True),
        ("<i4", "<u2", 3, True),
        ("<f4", "<u2", 60, False),
        (">u2", "<u2", 9, True),
        (">u2", "<u2", 3000, True),
        ("<u2", "<i2", 50000, True),
        ("u1", "<u2", 60, True),
    ],
)
def test_the_wrong_type_is_refused_with_the_right_one(stored: str, read: str, peak: float, noisy: bool) -> None:
    counts = sinograms(peak, noisy).astype(stored)
    counts.tofile("counts.bin")
    osem(f"{IMPORT} {flags_for(stored)}")
    assert np.array_equal(load("scan.h5", "projections"), counts.astype("f4"))
    error = refusal(f"{IMPORT} {flags_for(read)}")
    assert f"give --count-type {counts.dtype.name}" in error
    assert ("--big-endian" in error) == (stored.startswith(">") != read.startswith(">"))


@pytest.mark.parametrize(
    ("stored", "listed", "size", "likelier"),
    [
        ("<f4", "unsigned integer", 4, "float32, LITTLE"),
        (">f4", "float", 4, "float32, BIG"),
        ("<f8", "float", 4, "float64"),
    ],
)
def test_an_interfile_header_is_held_to_its_values(stored: str, listed: str, size: int, likelier: str) -> None:
    keys = SCAN.replace("float", listed).replace("pixel := 4", f"pixel := {size}").replace("[1] := 8", f"[1] := {BINS}")
    keys = keys.replace("[2] := 5", "[2] := 8").replace("projections := 6", f"projections := {VIEWS}")
    save_interfile(keys, sinograms(200).swapaxes(0, 1).astype(stored))
    assert f"look like {likelier}" in refusal("recon scan.hs -o image.h5")


def test_unusual_counts_of_the_right_type_pass() -> None:
    rng = np.random.default_rng(6)
    point = np.zeros((8, VIEWS, BINS))
    point[:, :, 21] = 1000.7
    for counts in (
        point,
        0 * point,
        0 * point + 3,
        rng.normal(size=point.shape),
        1e-12 * sinograms(9),
        sinograms(0.02),
    ):
        for code in "<f4", "<f8", "<i2":
            counts.astype(code).tofile("counts.bin")
            assert osem(f"{IMPORT} {flags_for(code)} --quiet").stderr == ""


def test_a_refusal_can_be_overruled() -> None:
    counts = (sinograms(50) * (np.arange(BINS) % 2)).astype("f4")
    counts.tofile("counts.bin")
    assert "--accept raw-type" in refusal(IMPORT)
    assert "[raw-type, accepted]" in osem(IMPORT, "--accept", "raw-type").stderr
    assert np.array_equal(load("scan.h5", "projections"), counts)


@pytest.mark.parametrize("sigma", [0.01, 0.4, 3])
def test_a_response_of_doubles_is_not_taken_for_twice_the_rows(sigma: float) -> None:
    lsf = np.exp(-0.5 * ((np.arange(3 * BINS) - 61) / np.linspace(sigma, 2 * sigma, 30)[:, None]) ** 2)
    for name in "us":
        np.random.default_rng(7).integers(0, 30, (VIEWS, 6, 6), "i4").tofile(f"{name}.bin")
    tables = f"import --views {VIEWS} --bins {BINS} --size 6 --u u.bin --s s.bin --lsf lsf.bin -o tables.h5 --force"
    for code in "f4", "f8":
        lsf.astype(code).tofile("lsf.bin")
        osem(tables, "--value-type", np.dtype(code).name)
        assert np.array_equal(load("tables.h5", "LSF"), lsf.astype("f4"))
    if sigma > 0.1:
        assert "give --value-type float64" in refusal(tables)
