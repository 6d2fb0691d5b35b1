"""Interfile scans and volumes as their writers save them."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
from interfile_files import (
    COUNTS,
    FLOATS,
    IMAGE,
    ORBIT,
    SCAN,
    SIZES,
    VOLUME,
    assert_angles,
    centroid_mm,
    converted,
    point_views,
    save_interfile,
    views_read,
)
from support import attributes, load, osem, refusal

XMEDCON = "conversion program := (X)MedCon\n"
SIMIND = "program author := M Ljungberg, Lund University\n"
PET = """!type of data := PET
applied corrections := {arc correction}
matrix axis label [4] := segment
!matrix size [4] := 1
matrix axis label [VIEW] := view
!matrix size [VIEW] := 24
matrix axis label [PLANE] := axial coordinate
!matrix size [PLANE] := { 3}
matrix axis label [1] := tangential coordinate
!matrix size [1] := 32
minimum ring difference per segment := { -1}
maximum ring difference per segment := { 1}
Distance between rings (cm) := 0.6
View offset (degrees) := 10
effective central bin size (cm) := 0.4
"""
PET_BY_VIEW = FLOATS + PET.replace("VIEW", "3").replace("PLANE", "2")


@pytest.mark.parametrize(("direction", "sign"), [("CW", -1), ("CCW", 1)])
@pytest.mark.parametrize(
    ("writer", "start", "name"), [("", 40, "STIR"), (XMEDCON, 140, "XMedCon"), (SIMIND, 220, "SIMIND")]
)
def test_a_point_is_in_one_place_whatever_the_writer_and_direction(
    writer: str, start: int, name: str, direction: str, sign: int
) -> None:
    t = np.radians(40 + sign * 15 * np.arange(24))
    keys = f"""{writer}{FLOATS}matrix size [1] := 32\nmatrix size [2] := 1\nscaling factor (mm/pixel) [1] := 4
        number of projections := 24\nextent of rotation := 360\ndirection of rotation := {direction}
        start angle := {start}\n"""
    save_interfile(keys, point_views((-30 * np.cos(t) - 14 * np.sin(t)) / 4 + 15.5, 32))
    assert f"{name}'s convention" in osem("recon scan.hs -o image.h5").stderr
    assert centroid_mm(load("image.h5"), 4) == pytest.approx((30, -14), abs=0.2)


def test_two_windows_of_two_heads_keep_each_views_angle_and_radius() -> None:
    counts = np.random.default_rng(5).poisson(30, (2, 12, 5, 8)).astype(np.float32)
    keys = FLOATS + "number of energy windows := 2\n!total number of images := 24\n"
    for window, lower in [(1, 126), (2, 100)]:
        keys += f"""energy window [{window}] := Tc\nenergy window lower level [{window}] := {lower}
            energy window upper level [{window}] := {lower + 26}\nnumber of detector heads := 2\n"""
        for start, radii in [(10, "radius := 200"), (100, "radii := {210, 220, 230, 240, 250, 260}")]:
            keys += SIZES + "number of projections := 6\nextent of rotation := 90\ndirection of rotation := CW\n"
            keys += f"start angle := {start}\n" + (radii if "radii" in radii else radii + "\nradii :=") + "\n"
    save_interfile(keys, counts)
    for choice, window in [("1", 0), ("2", 1), ("140keV", 0), ("110keV", 1)]:
        converted("scan.hs", f"--window {choice}")
        np.testing.assert_array_equal(views_read(), counts[window])
        assert_angles(np.r_[10 - 15 * np.arange(6), 100 - 15 * np.arange(6)])
        assert list(load("read.h5", "radius_mm")) == [200] * 6 + [210, 220, 230, 240, 250, 260]
    assert "not evenly spaced" in refusal("convert scan.hs -o other.hs")


def test_a_head_without_a_start_angle_is_placed_only_if_the_arc_shows_where() -> None:
    keys = SCAN.replace("projections := 6", "projections := 3") + "number of detector heads := 2\nstart angle :=\n"
    save_interfile(keys.replace("360", "180"))
    assert "assumed to be 180 degrees apart" in converted("scan.hs")
    assert_angles(30 + 60 * np.arange(6))
    save_interfile(keys.replace("360", "90"))
    assert "head 2 has no `start angle`" in osem("recon scan.hs -o image.h5", status=2).stderr


@pytest.mark.parametrize(("direction", "pitch", "sign"), [("CW", 120, -1), ("CCW", -120, 1)])
def test_gates_heads_stand_clockwise_of_the_first(direction: str, pitch: int, sign: int) -> None:
    keys = f"data description := GATE simulation\n{FLOATS}{SIZES}number of detector heads := 3\n"
    for head in range(3):
        keys += f"number of projections := 2\nextent of rotation := 120\ndirection of rotation := {direction}\n"
        keys += f"start angle := {head * pitch}\nfirst projection angle in data set := {head * pitch}\n"
    save_interfile(keys)
    assert "warning" not in converted("scan.hs")
    assert_angles(np.repeat([0, -120, -240], 2) + sign * np.tile([0, 60], 3))


def test_bins_and_rows_of_different_sizes_give_such_voxels() -> None:
    keys = SCAN.replace("[1] := 8", "[1] := 64").replace("[2] := 5", "[2] := 40")
    save_interfile(keys, np.ones((6, 40, 64), np.float32))
    osem("recon scan.hs -o image.h5 --iterations 1")
    assert load("image.h5").shape == (40, 64, 64)
    assert (attributes("image.h5")["voxel_size_mm"], attributes("image.h5")["slice_size_mm"]) == (4, 7)


SAVED: dict[str, Callable[[str], bytes]] = {
    "dos": lambda text: text.replace("\n", "\r\n").encode() + b"\x1a",
    "old mac": lambda text: text.replace("\n", "\r").encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "upper case": lambda text: text.upper().encode(),
    "no spaces": lambda text: text.replace(" ", "").replace("!", "").encode(),
    "underscores": lambda text: text.replace(" of ", "_of_").replace(" := ", "\t:=\t").encode(),
    "no-break spaces": lambda text: text.replace(" ", "\u00a0").encode(),
    "comments": lambda text: ("; radius := 1\n\n" + text.replace("\n", " ; a note\n")).encode(),
    "split signs": lambda text: text.replace("radius :=", "organ = heart\nstudy ID : = 3\nradius : =").encode(),
    "no end": lambda text: text.replace("\n!END OF INTERFILE :=\n", "").encode(),
    "first folder": lambda text: text.replace("scan.s", "C:\\studies\\SCAN.S").encode(),
    "continued": lambda text: text.replace("radius := 200", "radii := {200,200,200,\\\n200,200,200}").encode(),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_header_reads_the_same_however_it_was_saved(way: str) -> None:
    Path("scan.hs").write_bytes(SAVED[way](save_interfile(SCAN)))
    converted("scan.hs")
    np.testing.assert_array_equal(views_read(), COUNTS)
    assert_angles(30 + 60 * np.arange(6))
    assert list(load("read.h5", "radius_mm")) == [200] * 6


@pytest.mark.parametrize(
    ("keys", "stored", "skipped", "scale"),
    [
        ("number of bytes per pixel := 2", ">u2", 0, 1),
        ("number format := signed integer\nnumber of bytes per pixel := 4\ndata starting block := 1", ">i4", 2048, 1),
        ("number format := long float\ndata offset in bytes := 24", ">f8", 24, 1),
        ("number format := short float\nimagedata byte order :=\nimage scaling factor[1] := 0.5", ">f4", 0, 0.5),
        ("number of bytes per pixel := 1\nquantification units := +2.5e+00", "u1", 0, 2.5),
        ("number format := DOUBLE\nimage scaling factor[1] := 1\nquantification units := 0.25", ">f8", 0, 0.25),
        ("number format := unsigned short\nimage scaling factor[1] := 4\nquantification units := 4", ">u2", 0, 4),
    ],
)
def test_number_formats_offsets_and_scales_are_followed(keys: str, stored: str, skipped: int, scale: float) -> None:
    save_interfile(f"{keys}\n{SIZES}{ORBIT}")
    Path("scan.s").write_bytes(bytes(skipped) + COUNTS.astype(stored).tobytes())
    converted("scan.hs")
    np.testing.assert_array_equal(views_read(), scale * COUNTS)


@pytest.mark.parametrize(
    "key",
    [
        "scaling factor (mm/pixel) [1]",
        "start angle",
        "radius",
        "!extent of rotation",
        "time per projection (sec)",
        "image scaling factor [1]",
        "quantification units",
        "NUD/rescale slope",
    ],
)
def test_a_decimal_comma_is_named_and_never_read_as_a_list(key: str) -> None:
    others = "".join(line for line in SCAN.splitlines(keepends=True) if not line.startswith(key))
    save_interfile(f"{others}{key} := 2,5\n")
    error = refusal("convert scan.hs -o read.h5")
    assert f"`{key}`" in error
    assert "point" in error


def test_a_header_without_a_byte_order_says_which_is_used() -> None:
    save_interfile(SCAN.replace("imagedata byte order", "byte order"), COUNTS.astype(">f4"))
    assert "read as BIGENDIAN" in converted("scan.hs")
    np.testing.assert_array_equal(views_read(), COUNTS)


def test_some_slices_of_a_scan_give_those_of_its_image() -> None:
    save_interfile(SCAN)
    osem("recon scan.hs -o all.h5")
    osem("recon scan.hs -o some.h5 --slices 1:3")
    np.testing.assert_allclose(load("some.h5"), load("all.h5")[1:3], rtol=1e-4)


def test_simind_lengths_without_a_version_are_not_guessed() -> None:
    save_interfile(f"{SIMIND}{SCAN};# Collimator hole diameter := 0.15\n;# Collimator thickness := 3.5\n")
    assert "`program version`" in converted("scan.hs")
    assert "camera_holes_mm" not in attributes("read.h5")


@pytest.mark.parametrize(("version", "unit_mm"), [("V7.0.1", 10), ("V8.0", 1)])
def test_simind_gives_its_orbit_and_collimator_in_the_units_of_its_version(version: str, unit_mm: int) -> None:
    keys = f"""{SIMIND}program version := {version}\n{SCAN.replace("angle := 30", "angle := 0")}
        ;energy window lower level := 126\n;energy window upper level := 154
        ;# Collimator hole diameter := {1.5 / unit_mm}\n;# Collimator hole septa := {0.2 / unit_mm}
        ;# Collimator thickness := {35 / unit_mm}\n;# Intrinsic FWHM for the camera := {3.6 / unit_mm}\n"""
    save_interfile(keys.replace("radius := 200", f"Radius := {200 / unit_mm}"))
    converted("scan.hs")
    assert_angles(180 + 60 * np.arange(6))
    assert list(load("read.h5", "radius_mm")) == [200] * 6
    read = attributes("read.h5")
    assert json.loads(read["camera_holes_mm"]) == pytest.approx([1.5, 0.2, 35])
    assert read["camera_intrinsic_fwhm_mm"] == pytest.approx(3.6)
    assert json.loads(read["energy_windows"]) == [["", [[126, 154]]]]

    save_interfile(keys + "orbit := noncircular\n;# Non-Uniform Orbit File := scan.cor\n")
    for columns in ["", "  64"]:
        Path("scan.cor").write_text("".join(f"  {15 + view}.000{columns}\r\n" for view in range(6)))
        converted("scan.hs")
        assert list(load("read.h5", "radius_mm")) == [150, 160, 170, 180, 190, 200]
    Path("scan.cor").write_text("15\n16\n")
    assert "has 2 radii but the scan has 6 views" in refusal("recon scan.hs -o image.h5")


@pytest.mark.parametrize("by_view", [True, False])
def test_a_point_in_stirs_pet_sinograms_lands_where_stir_has_it(by_view: bool) -> None:
    phi = np.radians(10 + 7.5 * np.arange(24))
    views = point_views((30 * np.cos(phi) - 14 * np.sin(phi)) / 4 + 16, 32) * np.array([[1], [2], [4]], "f4")
    by_plane = FLOATS + PET.replace("VIEW", "2").replace("PLANE", "3")
    save_interfile(PET_BY_VIEW if by_view else by_plane, views if by_view else views.transpose(1, 0, 2))
    osem("recon scan.hs -o image.h5")
    image = load("image.h5")
    assert centroid_mm(image, 4) == pytest.approx((30, -14), abs=0.2)
    assert image.sum(axis=(1, 2)) / image[0].sum() == pytest.approx([1, 2, 4], rel=1e-3)
    assert attributes("image.h5")["slice_size_mm"] == pytest.approx(3)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        (PET_BY_VIEW.replace("[4] := 1", "[4] := 3"), "multi-segment 3D PET"),
        (PET_BY_VIEW.replace("{ -1}", "{ 1}"), "oblique segment"),
        (PET_BY_VIEW.replace("arc correction", "None"), "not arc-corrected"),
        (SCAN + "collimator type := Fan beam\n", "fan-beam"),
        (SCAN + ";# Pinhole diameter := 0.3\n", "pinhole"),
        (SCAN.replace("Tomographic", "Static"), "planar"),
        (SCAN.replace("Tomographic", "GSPECT"), "gated"),
        (SCAN + "number of time frames := 4\n", "4 time frames"),
        (FLOATS + IMAGE, "already reconstructed"),
        (SCAN + "data compression := huffman\n", "huffman"),
        (SCAN.replace("float", "ASCII"), "ASCII"),
        (SCAN.replace("[1] := 4", "[1] := 4,42"), "a point for decimals"),
        (SCAN.replace("CCW", "left"), "CW or CCW"),
        (SCAN.replace("start angle :=", "start angle ="), "has no `:=`"),
        (SCAN.replace("radius", "\0radius"), "zero byte"),
        (SCAN + "matrix size [1] := 9\n", "both 8 and 9"),
        (SCAN.replace("!matrix size [2] := 5\n", ""), "no value for `matrix size [2]`"),
        (SCAN.replace("[2] := 5", "[2] := 5000000"), "cut short"),
        (SCAN.replace("[2] := 5", "[2] := 5e12"), "osem takes from 1"),
        (SCAN.replace("radius := 200", "radii := {200, 210}"), "2 values but there are 6"),
        (SCAN + "image scaling factor [1] := 2\nquantification units := 3\n", "both 2 and 3"),
        (SCAN + "total number of images := 7\n", "is 7"),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_a_scan_that_cannot_be_used_is_refused_by_kind(keys: str, cause: str) -> None:
    save_interfile(keys)
    assert cause in refusal("recon scan.hs -o image.h5")


def test_a_missing_or_misnamed_data_file_is_explained() -> None:
    save_interfile(SCAN)
    assert "name its header" in refusal("recon scan.s -o image.h5")
    Path("scan.s").unlink()
    assert "data file scan.s: cannot be read" in refusal("recon scan.hs -o image.h5")
    osem("tables scan.hs -o tables.h5")


def test_stirs_keys_give_the_times_and_the_tracer() -> None:
    keys = """study date := 2023:12:31\nstudy time := 9:05:00.00+0100\nradionuclide name[1] := ^44^Scandium
        radionuclide halflife (sec)[1] := 14292\n%tracer injection time (hh:mm:ss GMT+00:00) := 08:10:00
        tracer activity at time of injection (Bq) := 1.5e8\ndecay corrected := Y
        image relative start time (sec)[1] := 600\nimage duration (sec)[1] := 70\n"""
    save_interfile(PET_BY_VIEW + keys, np.ones((24, 3, 32), "f4"))
    converted("scan.hs")
    assert list(load("read.h5", "view_start_s")) == [600] * 24
    assert list(load("read.h5", "view_duration_s")) == [70] * 24
    want = {"start_date": "20231231", "start_time": "090500", "half_life_s": 14292, "injection_time": "081000"}
    assert (want | {"injected_mbq": 150, "decay_to": "start"}).items() <= attributes("read.h5").items()

    save_interfile(f"{SCAN}{keys}time per projection (sec) := 10\n")
    for ending in ["hs", "h33"]:
        osem(f"convert scan.hs -o saved.{ending}")
        converted(f"saved.{ending}")
        assert list(load("read.h5", "view_start_s")) == [600, 612, 624, 636, 648, 660]
        assert want.items() <= attributes("read.h5").items()


def test_outputs_have_the_keys_that_stir_reads() -> None:
    keys = "energy window lower level [1] := 187.2\nenergy window upper level [1] := 228.8\nisotope name := 177Lu\n"
    save_interfile(f"{SCAN}{keys}time per projection (sec) := 15\n")
    osem("convert scan.hs -o saved.hs")
    osem("recon scan.hs -o image.hv --iterations 1 --subsets 1")
    shared = {
        "radionuclide name [1] := Lu-177",
        "energy window lower level [1] := 187.2",
        "energy window upper level [1] := 228.8",
        "number of time frames := 1",
    }
    assert shared | {"image duration (sec) [1] := 90"} <= set(Path("saved.hs").read_text().splitlines())
    assert shared | {"first pixel offset (mm) [1] := -16"} <= set(Path("image.hv").read_text().splitlines())


VOLUMES = {
    "stir": IMAGE + "first pixel offset (mm) [1] := -14\nfirst pixel offset (mm) [2] := -10\n",
    "xmedcon": IMAGE.replace("!matrix size [3]", "!number of slices").replace(
        "scaling factor (mm/pixel) [3] := 7", "centre-centre slice separation (pixels) := +1.75e+00"
    ),
    "simind": IMAGE.replace("process status := Reconstructed", ";# Units of data (ECT) := mu"),
    "feet first": IMAGE.replace("[3] := 7", "[3] := -7"),
    "for analyze": IMAGE.replace(
        "scaling factor (mm/pixel) [3] := 7", ";!slice thickness (pixels) := 1.75\n!slice thickness (pixels) := 7.00001"
    ),
}


@pytest.mark.parametrize("writer", VOLUMES)
def test_a_volume_has_its_voxel_sizes_and_no_position(writer: str) -> None:
    save_interfile(FLOATS + VOLUMES[writer], VOLUME, "mu.hv", "mu.v")
    converted("mu.hv")
    np.testing.assert_array_equal(load("read.h5"), VOLUME)
    read = attributes("read.h5")
    assert (read["voxel_size_mm"], read["slice_size_mm"], read["has_position"]) == (4, 7, 0)
    assert load("read.h5", "affine_lps_mm")[2, 2] == (7 if writer == "feet first" else -7)
    assert read.get("units") == ("1/cm" if writer == "simind" else None)


def test_xmedcons_heart_scan_has_the_counts_and_angles_of_the_original(data: Path) -> None:
    original = data / "scans/cardiac/cardiac.h5"
    converted(original.with_name("cardiac_le.h33"))
    np.testing.assert_array_equal(load("read.h5", "projections"), load(original, "projections"))
    assert_angles(load(original, "angles_deg"))
    assert attributes("read.h5")["nuclide"] == "Tc-99m"


@pytest.mark.parametrize(
    ("name", "facts"),
    [
        ("earl_EARL_NEMA_128_EM_en_1_Lu177_EM.hdr", ["128 slices, 120 views", "180.04 to", "3, cw", "83 to 272 mm"]),
        ("earl_earl_tc99m_em_en_1_Tc99m_EM.hdr", ["256 slices, 120 views", "180.75 to", "203.842 mm"]),
        ("medcon_six_windows.h33", ["[360, 128, 128] uint16", "128 slices, 60 views", "180.16 to", "6, ccw"]),
        ("stir_SPECT_Interfile_header.hs", ["64 slices, 120 views, 128 bins", "6.64 mm", "150 mm"]),
        ("stir_Siemens_mMR_seg2.hs", ["multi-segment 3D PET data, with 5 segments"]),
    ],
)
def test_public_headers_are_parsed_or_refused_by_kind(data: Path, name: str, facts: list[str]) -> None:
    result = osem("info", data / "scans/headers" / name, status=None)
    assert [fact for fact in facts if fact not in result.stdout + result.stderr] == []


def test_stirs_files_hold_their_raw_arrays(data: Path) -> None:
    headers = sorted((data / "stir").glob("*.h[sv]"))
    assert len(headers) == 12
    for header in headers:
        converted(header)
        raw = np.fromfile(header.with_suffix("." + header.suffix[-1]), "<f4")
        np.testing.assert_array_equal((views_read() if header.suffix == ".hs" else load("read.h5")).ravel(), raw)
        assert not attributes("read.h5").get("has_position")
