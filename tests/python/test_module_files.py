"""The readers, the writers and the objects that they give."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import support
from cylinder import counts, save_scan
from support import load, random_scan, random_tables, save

osem = pytest.importorskip("osem")

ARRAYS = random_tables()
COUNTS = random_scan()["projections"]


def test_tables_survive_a_file_and_a_pickle_and_cannot_be_changed() -> None:
    arrays = ARRAYS | {"subsets": np.array([[0, 1], [2, -1]]), "LSF_axial": np.ones((6, 3))}
    osem.write_tables(
        "tables.h5", osem.Tables(**arrays | {"U": np.asfortranarray(ARRAYS["U"], float)}, voxel_size_mm=2)
    )
    tables = pickle.loads(pickle.dumps(osem.read_tables("tables.h5")))
    for name, values in arrays.items():
        assert np.array_equal(load("tables.h5", name), values)
        assert np.array_equal(getattr(tables, name), values)
    assert tables.voxel_size_mm == 2
    with pytest.raises(ValueError, match="read-only"):
        tables.U[0, 0, 0] = 99
    with pytest.raises(AttributeError):
        tables.U = ARRAYS["U"]


def test_flat_tables_take_their_shape_from_hints() -> None:
    save("flat.h5", {name: values.ravel() for name, values in ARRAYS.items()})
    assert np.array_equal(osem.read_tables("flat.h5", like=osem.Scan(COUNTS), size="7x5").S, ARRAYS["S"])


@pytest.mark.parametrize(
    ("name", "values", "cause"),
    [
        ("U", ARRAYS["U"] + 1, "subtract 1"),
        ("U", ARRAYS["U"] + 0.5, r"U\[0, 0, 0\] is"),
        ("U", ARRAYS["U"].astype(np.int64) + 2**32, "32 bits"),
        ("S", ARRAYS["S"].transpose(0, 2, 1), "the same one"),
        ("LSF", ARRAYS["LSF"].ravel(), r"\[rows, length\]"),
        ("normalization", ARRAYS["normalization"][1:], "/normalization has"),
        ("voxel_size_mm", -1, "voxel_size_mm"),
    ],
)
def test_bad_tables_are_refused(name: str, values: object, cause: str) -> None:
    with pytest.raises(ValueError, match=cause):
        osem.Tables(**ARRAYS | {name: values})


@pytest.mark.parametrize("ending", [".h5", ".nii.gz", ".hv"])
def test_a_volume_keeps_its_values_and_its_place(ending: str) -> None:
    affine = np.array([[2, 0, 0, -10], [0, 2, 0, 20], [0, 0, -3, 30], [0, 0, 0, 1]])
    image = np.arange(24).reshape(2, 3, 4)
    osem.write_volume("image" + ending, osem.Volume(image, affine, units="Bq/ml"))
    volume = osem.read_volume("image" + ending)
    assert np.array_equal(volume.image, image)
    assert np.allclose(volume.affine, affine)
    assert (volume.units, volume.has_position) == ("Bq/ml", True)
    with pytest.raises(ValueError, match="exists"):
        osem.write_volume("image" + ending, image)
    osem.write_volume("image" + ending, image + 1, force=True)
    assert osem.read_volume("image" + ending).image.min() == 1


def test_a_result_that_python_saves_is_not_taken_for_the_commands_own() -> None:
    save("scan.h5", ARRAYS | {"projections": COUNTS})
    volume = osem.reconstruct_volume("scan.h5", iterations=2)
    osem.write_volume("image.h5", volume)
    settings = osem.read_volume("image.h5").settings
    assert settings["iterations"] == 2
    assert "fingerprint" in volume.settings
    assert "fingerprint" not in settings


def test_a_scan_keeps_its_geometry() -> None:
    scan = osem.Scan(
        COUNTS, additive=COUNTS / 2, angles_deg=np.arange(10) * 36, radius_mm=150, bin_size_mm=np.float32(4)
    )
    osem.write_scan(Path("scan.h5"), scan)
    read = osem.read_scan("scan.h5")
    for name in ("projections", "additive", "angles_deg", "radius_mm", "bin_size_mm", "slice_normalization"):
        assert np.array_equal(getattr(read, name), getattr(scan, name))
    with pytest.raises(ValueError, match="cannot hold"):
        osem.write_scan("scan.npy", scan)


def test_the_module_and_the_command_are_one_version() -> None:
    assert support.osem("--version").stdout.splitlines()[0] == f"osem {osem.__version__}"


def test_a_scan_holds_all_its_windows() -> None:
    windows = [["EM", [[190, 230]]], ["EM", [[170, 190]]], ["EM", [[230, 250]]]]
    save_scan("scan.h5", 100 * counts(), 20 * counts(), 5 * counts(), energy_windows=windows)
    scan = osem.read_scan("scan.h5")
    assert np.allclose(scan.windows[2], 5 * counts())
    support.osem("recon scan.h5 --window 208keV --scatter tew --iterations 2 --collimator none -o image.h5")
    assert np.array_equal(
        osem.reconstruct(scan, window="208keV", scatter="tew", iterations=2, collimator="none"), load("image.h5")
    )
    osem.write_scan("again.h5", scan)
    assert np.array_equal(osem.read_scan("again.h5", window=2).projections, scan.windows[1])
