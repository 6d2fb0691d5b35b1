"""Measured scans and STIR's results, through the command."""

import lzma
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from cylinder import distance
from support import Array, attributes, load, osem, refusal

PSF = "--psf 1.466,0.0163"


def unpack(file: Path) -> str:
    Path(file.stem).write_bytes(lzma.decompress(file.read_bytes()))
    return file.stem


def raw(file: Path, *shape: int) -> Array:
    return np.fromfile(file, "<f4").reshape(shape)


def bright_centre(image: Array, share: float) -> Array:
    return np.asarray(np.argwhere(image > share * image.max()).mean(axis=0))


def test_the_three_forms_of_the_heart_scan_give_one_image(data: Path) -> None:
    images = []
    for name, flags in [("cardiac.dcm", ""), ("cardiac.h5", ""), ("cardiac_le.h33", "--radius 327.333")]:
        osem(f"recon --collimator ge-lehr --energy 140.5 --force -o heart.h5 {flags}", data / "scans/cardiac" / name)
        images.append(load("heart.h5"))
    assert max(distance(image, images[0]) for image in images[1:]) < 1e-4
    z, y, x = bright_centre(images[0][16:44], 0.6)
    assert 27 < 16 + z < 35
    assert y < 31.5 < 36 < x
    assert "--radius" in refusal(f"recon {PSF} -o other.h5", data / "scans/cardiac/cardiac_le.h33")
    assert "3949221 in all" in osem("info", data / "scans/cardiac/cardiac.dcm").stdout


def test_the_lutetium_scans_liver_is_on_the_right_and_below_the_head(data: Path) -> None:
    nibabel = pytest.importorskip("nibabel")
    shown = osem("info", unpack(data / "scans/lu177/bed1.dcm.xz")).stdout
    assert re.search(r"window 2 +187.2-228.8 keV.*\n +counts +1387855 in all", shown)
    command = shown.splitlines()[-1].strip()
    assert command.startswith("osem recon bed1.dcm --window 208keV --collimator ge-megp --scatter tew -o image.nii.gz")
    log = osem("", *shlex.split(command)[1:], "--iterations", 2).stderr
    assert re.search("scatter: .* window 4 .* window 3", log)
    assert "rows 20:108" in log

    # nibabel's coordinates run to the right, to the front and to the head.
    image = nibabel.load("image.nii.gz")
    values = image.get_fdata()
    places = nibabel.affines.apply_affine(image.affine, np.moveaxis(np.indices(values.shape), 0, -1))
    liver, head = np.s_[:, :, 102:108], np.s_[:, :, 25:45]
    liver_mm, head_mm = (np.average(places[part], (0, 1, 2), values[part] ** 2) for part in (liver, head))
    assert liver_mm[0] > head_mm[0] + 30
    assert head_mm[2] > liver_mm[2] + 250
    head_width, liver_width = (
        np.sqrt(np.cov(places[part][..., 0].ravel(), aweights=values[part].ravel(), ddof=0)) for part in (head, liver)
    )
    assert head_width < 0.75 * liver_width
    assert values[head].max() > 0.5 * values.max()


def test_the_simulated_cylinder_has_six_cold_rods(data: Path) -> None:
    folder = data / "scans/stir-simset"
    unpack(folder / "input.s.xz")
    Path("input.hs").write_bytes((folder / "input.hs").read_bytes())
    osem(f"recon input.hs {PSF} -o image.h5")
    plane = load("image.h5")[28:37].mean(axis=0)
    angles = np.radians(np.arange(0, 360, 5))
    ring = plane[np.rint(63.5 + 20 * np.sin(angles)).astype(int), np.rint(63.5 + 20 * np.cos(angles)).astype(int)]
    cold = ring < 0.75 * np.percentile(ring, 75)
    assert np.count_nonzero(cold & ~np.roll(cold, 1)) == 6


def test_the_pet_sinograms_give_an_ellipse_and_a_point(data: Path) -> None:
    log = osem("recon -o image.h5", data / "scans/stir-pet/smalllong.hs").stderr
    assert "negative counts were set to 0" in log
    image = load("image.h5")
    body = image[5] > 0.5 * image[5, 37, 37]
    y, x = np.nonzero(body)
    assert np.ptp(x) > 1.15 * np.ptp(y)
    assert body.sum() == pytest.approx(np.pi / 4 * (np.ptp(x) + 1) * (np.ptp(y) + 1), rel=0.05)
    _, point_y, point_x = np.unravel_index(image.argmax(), image.shape)
    assert image.max() > 3 * image[5, 37, 37]
    assert not body[point_y, point_x]


def test_headers_without_their_data_are_parsed_or_refused_by_kind(data: Path) -> None:
    for header in sorted((data / "scans/headers").glob("*.h*")):
        error = refusal("recon --window 1 -o image.h5", header)
        assert ("segment" if "mMR" in header.name else "data file") in error


@pytest.mark.parametrize(
    ("case", "flags", "projections_within", "image_within"),
    [
        ("a_geom", "", 0.005, 0.012),
        ("b_psf2d", f"{PSF} --psf-mode 2d", 0.002, 0.005),
        ("d_psf3d_att", PSF, 0.005, 0.012),
        ("d_noisy", PSF, None, 0.012),
    ],
)
def test_stirs_cases_are_within_their_tolerances(
    data: Path, backend: str, case: str, flags: str, projections_within: float | None, image_within: float
) -> None:
    stir = data / "stir"
    scan = stir / f"stir_proj_{case}.hs"
    more = ["--backend", backend, *(["--mu", stir / "mu.hv"] if case.startswith("d") else [])]
    osem(f"recon {flags} --iterations 4 --subsets 6 -o image.h5", scan, *more)
    assert distance(load("image.h5"), raw(stir / f"stir_osem_{case}.v", 16, 64, 64)) < image_within
    assert "active_rows" not in attributes("image.h5")
    shown = osem("compare image.h5", stir / f"stir_osem_{case}.hv").stdout
    assert float(shown.splitlines()[1].split()[-1]) < image_within
    if projections_within:
        osem(f"project {flags} -o scan.h5", stir / "phantom.hv", "--like", scan, *more)
        want = raw(scan.with_suffix(".s"), 60, 16, 64).transpose(1, 0, 2)
        assert distance(load("scan.h5", "projections"), want) < projections_within


@pytest.mark.parametrize("orbit", ["ccw0", "cw40"])
def test_stirs_point_lands_in_its_voxel_whichever_way_the_camera_turns(data: Path, orbit: str) -> None:
    osem(f"recon {PSF} --iterations 20 -o image.h5", data / f"stir/stir_point_{orbit}.hs")
    image = load("image.h5")
    assert image[5, 25, 47] == image.max() > 0
