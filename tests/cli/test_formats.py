"""NIfTI and NumPy inputs, and what independent readers find in osem's outputs."""

import gzip
import json
import resource
import signal
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pytest
from interfile_files import COUNTS, SCAN, VOLUME, assert_angles, converted, medcon, save_interfile, views_read
from support import RECON, Array, Arrays, attributes, folder_contents, load, osem, refusal, save

nibabel = pytest.importorskip("nibabel")

LPS = np.array([[4.0, 0, 0, -11], [0, 4, 0, 23], [0, 0, -7, 140], [0, 0, 0, 1]])
TURN = np.array([[0.96, -0.28, 0, 0], [0.28, 0.96, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
RISING = LPS @ np.diag([1, 1, -1, 1])
TO_RAS = np.diag([-1, -1, 1, 1])
STUDY = {"start_date": "20240517", "start_time": "093000.5", "nuclide": "Lu-177", "frame_of_reference": "1.2.3"}
PATIENT = json.dumps({"PatientName": "Müller^Eva"})


def save_placed(affine: Array = LPS, values: Array = VOLUME, **more: Any) -> None:
    save("image.h5", {"image": values, "affine_lps_mm": affine}, {"units": "Bq/ml"} | STUDY | more)


def assert_in_place(values: Array, affine: Array, want_affine: Array = LPS) -> None:
    """Each voxel of VOLUME is at the same point of the patient, whatever the order in which it is stored."""

    def points(stored: Array, to_patient: Array) -> Array:
        z, y, x = np.unravel_index(np.argsort(stored, axis=None), stored.shape)
        return np.asarray(to_patient @ [x, y, z, np.ones_like(x)])

    np.testing.assert_allclose(np.sort(values, axis=None), np.sort(VOLUME, axis=None), atol=1e-4)
    np.testing.assert_allclose(points(values, affine), points(VOLUME, want_affine), atol=1e-3)


@pytest.mark.parametrize("ending", ["h5", "nii", "nii.gz", "NII.GZ", "hv", "h33", "npy"])
def test_a_constant_reads_back_from_every_format(ending: str) -> None:
    save_placed(values=np.full((3, 5, 7), 3.5))
    osem(f"convert image.h5 -o saved.{ending}")
    converted(f"saved.{ending}")
    np.testing.assert_array_equal(load("read.h5"), np.full((3, 5, 7), 3.5))
    if ending != "npy":
        assert (STUDY | {"units": "Bq/ml", "has_position": 1}).items() <= attributes("read.h5").items()
        np.testing.assert_array_equal(load("read.h5", "affine_lps_mm"), LPS)


@pytest.mark.parametrize("affine", [LPS, RISING, TURN @ LPS], ids=["falling", "rising", "oblique"])
def test_outputs_keep_every_voxel_in_its_place(affine: Array) -> None:
    save_placed(affine)
    osem("convert image.h5 -o saved.nii.gz")
    saved = nibabel.load("saved.nii.gz")
    for ras, code in (saved.get_sform(coded=True), saved.get_qform(coded=True)):
        assert code == 1
        assert_in_place(saved.get_fdata().T, TO_RAS @ ras, affine)
    assert saved.header.get_zooms() == pytest.approx((4, 4, 7))
    assert saved.header.get_xyzt_units()[0] == "mm"

    osem("convert image.h5 -o saved.hv")
    converted("saved.hv")
    assert_in_place(load("read.h5"), load("read.h5", "affine_lps_mm"), affine)
    assert load("read.h5", "affine_lps_mm")[2, 2] == -7


@pytest.mark.parametrize("ending", ["hv", "h33", "nii"])
def test_medcon_reads_an_images_values_and_voxel_sizes(ending: str) -> None:
    save_placed(algorithm="osem", note="x" * 300 + "\n!matrix size [1] := 2")
    osem(f"convert image.h5 -o saved.{ending}")
    medcon(f"saved.{ending}", "anlz", "theirs")
    theirs = nibabel.load("theirs.hdr")
    np.testing.assert_array_equal(theirs.get_fdata().squeeze().T, VOLUME)
    assert theirs.header.get_zooms()[:3] == pytest.approx((4, 4, 7))
    converted(f"saved.{ending}")
    assert attributes("read.h5")["note"] == attributes("image.h5")["note"]


def test_a_scan_survives_medcon_with_its_angles() -> None:
    save_interfile(SCAN)
    osem("convert scan.hs -o saved.h33")
    medcon("saved.h33", "intf", "theirs")
    converted("theirs.h33")
    np.testing.assert_array_equal(views_read(), COUNTS)
    assert_angles(30 + 60 * np.arange(6))


@pytest.mark.parametrize("ending", ["h5", "hs", "h33"])
def test_a_scan_keeps_its_windows_orbit_and_times(ending: str) -> None:
    counts = np.stack([COUNTS, 2 * COUNTS])
    keys = SCAN.replace("radius := 200", "radii := {200, 210, 220, 230, 240, 250.5}").replace("CCW", "CW")
    keys += """number of energy windows := 2\nenergy window [2] := low\nenergy window lower level [2] := 100
        energy window upper level [2] := 120\ntime per projection (sec) := 15\nisotope name := ^177^Lutetium\n"""
    save_interfile(keys, counts)
    osem(f"convert scan.hs -o saved.{ending}")
    converted(f"saved.{ending}", "--window 110keV")
    np.testing.assert_array_equal(views_read(), counts[1])
    assert_angles(30 - 60 * np.arange(6))
    assert list(load("read.h5", "radius_mm")) == [200, 210, 220, 230, 240, 250.5]
    assert list(load("read.h5", "view_duration_s")) == [15] * 6
    assert json.loads(attributes("read.h5")["energy_windows"]) == [["low", [[100, 120]]]]
    assert attributes("read.h5")["nuclide"] == "Lu-177"
    assert "several energy windows" in refusal("convert scan.hs -o saved.npy")


def test_only_hdf5_holds_an_additive_term(scan: Arrays) -> None:
    save("scan.h5", scan | {"additive": scan["projections"]})
    for ending in ["hs", "nii", "npy"]:
        assert "additive term" in refusal(f"convert scan.h5 -o saved.{ending}")


@pytest.mark.parametrize("ending", ["h5", "nii", "hv"])
def test_the_patients_name_is_saved_only_if_asked(ending: str) -> None:
    save_placed(dicom_attributes=PATIENT, algorithm="osem")
    osem(f"convert image.h5 -o saved.{ending}")
    osem(f"convert image.h5 --identifiers -o named.{ending}")
    assert b"ller^Eva" not in Path(f"saved.{ending}").read_bytes()
    assert b"ller^Eva" in Path(f"named.{ending}").read_bytes()


@pytest.mark.parametrize("ending", ["h5", "nii", "hv"])
def test_an_image_without_a_position_gains_none(ending: str) -> None:
    save("image.h5", {"image": VOLUME}, {"voxel_size_mm": 4.42, "slice_size_mm": 7})
    osem(f"convert image.h5 -o saved.{ending}")
    converted(f"saved.{ending}")
    np.testing.assert_array_equal(load("read.h5"), VOLUME)
    assert (attributes("read.h5")["has_position"], attributes("read.h5")["voxel_size_mm"]) == (0, 4.42)


def test_interfiles_data_file_is_guarded_like_its_header() -> None:
    save_interfile(SCAN, data="image.v")
    assert "an input is never replaced" in refusal("recon scan.hs -o image.hv --force")
    save_interfile(SCAN)
    assert "image.v: already exists" in refusal("recon scan.hs -o image.hv")
    osem("recon scan.hs -o image.hv --force")
    assert Path("image.v").stat().st_size == 4 * 5 * 8 * 8
    assert "semicolons" in refusal("convert image.hv -o a;b.hv")


@pytest.mark.parametrize("ending", ["hv", "nii.gz", "npy"])
def test_a_full_disk_leaves_the_old_output_as_it_was(ending: str) -> None:
    def limit_file_size() -> None:
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    save_placed()
    osem(f"convert image.h5 -o saved.{ending}")
    save_placed(values=np.random.default_rng(6).random((9, 32, 32)))
    before = folder_contents()
    result = osem(f"convert image.h5 -o saved.{ending} --force", status=1, preexec_fn=limit_file_size)
    assert "could not be written" in result.stderr
    assert folder_contents() == before


@pytest.mark.parametrize("form", ["sform", "qform", "version 2", "big-endian", "scaled", "metres", "no ending"])
@pytest.mark.parametrize("axes", ["RAS", "LPI", "SAL", "PIR"])
def test_a_nifti_volume_is_read_in_place(axes: str, form: str) -> None:
    orientations = nibabel.orientations
    change = orientations.ornt_transform(orientations.axcodes2ornt("LPI"), orientations.axcodes2ornt(axes))
    turned = nibabel.Nifti1Image(VOLUME.T, TO_RAS @ TURN @ LPS).as_reoriented(change)
    affine = np.diag([1e-3, 1e-3, 1e-3, 1]) @ turned.affine if form == "metres" else turned.affine
    kind = nibabel.Nifti2Image if form == "version 2" else nibabel.Nifti1Image
    image = kind(turned.get_fdata(), affine, kind.header_class(endianness=">" if form == "big-endian" else "<"))
    image.set_data_dtype(np.int16 if form == "scaled" else np.float32)
    image.header.set_xyzt_units("meter" if form == "metres" else "mm")
    if form == "qform":
        image.set_qform(affine, 1)
        image.set_sform(None, 0)
    name = "volume" if form == "no ending" else "volume.nii.gz"
    Path(name).write_bytes(gzip.compress(image.to_bytes()))
    converted(name)
    np.testing.assert_allclose(load("read.h5")[:: 1 if "I" in axes else -1], VOLUME, atol=1e-4)
    assert_in_place(load("read.h5"), load("read.h5", "affine_lps_mm"), TURN @ LPS)
    assert attributes("read.h5")["has_position"] == 1


@pytest.mark.parametrize(("ending", "data"), [("nii", "nii"), ("nii.gz", "nii.gz"), ("hv", "v")])
def test_a_cut_image_does_not_even_give_its_settings(ending: str, data: str) -> None:
    save_placed()
    osem(f"convert image.h5 -o saved.{ending}")
    cut = Path(f"saved.{data}")
    cut.write_bytes(cut.read_bytes()[:-30])
    assert "cut short" in refusal(f"info saved.{ending} --as-config")


def test_a_header_copied_to_other_values_does_not_give_them_its_units() -> None:
    save_placed()
    osem("convert image.h5 -o saved.nii")
    saved = nibabel.load("saved.nii")
    nibabel.save(nibabel.Nifti1Image(saved.get_fdata() / 10, saved.affine, saved.header), "mu.nii")
    converted("mu.nii")
    assert "units" not in attributes("read.h5")


def test_plain_stacks_give_the_image_of_the_same_scan() -> None:
    save_interfile(SCAN)
    osem("recon scan.hs -o want.h5 --slices 1:3")
    np.save("stack.npy", np.asfortranarray(COUNTS.transpose(1, 0, 2)))
    nibabel.save(nibabel.Nifti1Image(COUNTS.T, np.diag([4, 7, 1, 1])), "stack.nii.gz")
    rising = np.array([[4, 0, 0, 0], [0, 0, 1, 0], [0, 7, 0, 0], [0, 0, 0, 1]])
    nibabel.save(nibabel.Nifti1Image(COUNTS[:, ::-1].T, rising), "rising.nii")
    osem("convert scan.hs -o own.nii")
    osem("convert scan.hs -o own.npy")
    np.testing.assert_array_equal(nibabel.load("own.nii").get_fdata(), COUNTS.T)
    np.testing.assert_array_equal(np.load("own.npy"), COUNTS.transpose(1, 0, 2))
    for stack in ["stack.npy --bin-size 4 --slice-size 7", "stack.nii.gz", "rising.nii", "own.nii"]:
        osem(f"recon {stack} --start-angle 30 --arc 360 --direction ccw --slices 1:3 -o got.h5 --force")
        np.testing.assert_allclose(load("got.h5"), load("want.h5"), rtol=1e-4)
        assert attributes("got.h5")["slice_size_mm"] == 7


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("stored", ["?", "i1", "u1", ">i2", "<u2", ">u4", "<i8", "<f2", ">f2", ">f4", "<f8"])
def test_numpy_arrays_of_any_type_and_order_are_read(stored: str, order: Any) -> None:
    values = (VOLUME * 100 if "f" not in stored else (VOLUME - 0.5) ** 9).astype(stored, order)
    with open("array", "wb") as file:
        np.lib.format.write_array(file, values, version=(2, 0) if order == "F" else (1, 0))
    converted("array")
    np.testing.assert_array_equal(load("read.h5"), values.astype(np.float32))


def test_plain_arrays_that_cannot_be_used_are_refused_by_kind() -> None:
    for values, cause in [(np.ones((2, 3, 4, 5)), "has shape [2, 3, 4, 5]"), (np.ones((3, 4), complex), "c16")]:
        np.save("array.npy", values)
        assert cause in refusal("convert array.npy -o read.h5")
    nibabel.save(nibabel.Nifti1Image(np.ones((2, 3, 4, 5)), np.eye(4)), "series.nii")
    assert "5 volumes" in refusal("convert series.nii -o read.h5")
    save_placed(np.diag([4, 4, 0, 1]))
    assert "do not span a volume" in refusal("convert image.h5 -o saved.nii")
    save_placed()
    for name in ["saved.nii", "saved.nii.gz", "saved.npy"]:
        osem(f"convert image.h5 -o {name}")
        if "nii" in name:
            assert "already reconstructed" in refusal(f"recon {name} --arc 360 -o read.h5")
        Path(name).write_bytes(Path(name).read_bytes().split(b"\nosem ")[0][:-20])
        assert "cut short" in refusal(f"convert {name} -o read.h5")


def test_tables_keep_their_axial_response(tables: Arrays, scan: Arrays) -> None:
    axial = np.random.default_rng(7).random((6, 3)).astype(np.float32)
    with h5py.File("tables.h5", "a") as file:
        file["lsf_axial"] = axial
    osem("convert tables.h5 -o saved.h5")
    np.testing.assert_array_equal(load("saved.h5", "LSF_axial"), axial)
    save("tables.h5", tables | {"LSF_axial": axial.T})
    assert "axes seem reversed" in refusal(RECON)
