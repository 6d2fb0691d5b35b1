"""Unless asked, only DICOM names the patient, and nothing that stems from DICOM or Interfile names a file."""

import gzip
import json
import os
from pathlib import Path

import numpy as np
import pytest
from cylinder import BINS, SIZE_MM, SLICE_MM, VIEWS, counts, disc, save_scan, save_volume
from dicom_files import pydicom, tomo, write, write_series
from interfile_files import COUNTS, SCAN, save_interfile
from processes import statuses
from support import attributes, osem, refusal

QUICK = "--iterations 1 --subsets 2 --psf 0,0 --psf-mode 2d"
FOLDER = 'Nakamura "Aiko"\tÅs'
PATIENT = {"PatientName": "Okonkwo^Ife", "PatientID": "QX-90210", "PatientWeight": 61}


def holders(*secrets: str) -> list[str]:
    """The files in out/ that hold any of them."""
    contents = {path.name: path.read_bytes() for path in Path("out").iterdir()}
    contents = {name: gzip.decompress(data) if name.endswith(".gz") else data for name, data in contents.items()}
    return sorted(name for name, data in contents.items() if any(secret.encode() in data for secret in secrets))


@pytest.fixture(autouse=True)
def dicom_scan(folder: None) -> None:
    os.mkdir("out")
    os.mkdir(FOLDER)
    views = counts().transpose(1, 0, 2).round().astype(np.uint16)
    dataset = tomo(views[None, None, None, None], 360 / VIEWS, spacing=(SLICE_MM, SIZE_MM))
    dataset.update(PATIENT)
    write(dataset, f"{FOLDER}/Aiko 1")


@pytest.mark.parametrize("ending", ["h5", "nii.gz", "h33", "npy", "dcm"])
def test_an_image_names_no_file_and_only_dicom_the_patient(ending: str) -> None:
    save_volume("Aiko organs.h5", disc().round())
    command = f"recon {QUICK} -o out/a.{ending} --preview out/a.png --report out/a.html --force"
    osem(command, f"{FOLDER}/Aiko 1", "--roi", "Aiko organs.h5")
    assert holders("Nakamura", "Aiko", os.getcwd()) == []
    assert holders("Okonkwo", "QX-90210") == (["a.dcm"] if ending == "dcm" else [])
    osem(command, f"{FOLDER}/Aiko 1", "--roi", "Aiko organs.h5", "--identifiers")
    assert holders("Nakamura") == holders("Okonkwo") == sorted([f"a.{ending}", "a.html"])


def test_report_identifiers_are_for_the_report_alone() -> None:
    osem(f"recon {QUICK} -o out/a.h5 --report out/a.html --report-identifiers", f"{FOLDER}/Aiko 1")
    assert holders("Nakamura") == holders("Okonkwo") == ["a.html"]


@pytest.mark.parametrize(
    "command",
    [
        "convert -o out/a.h5",
        "convert -o out/a.hs",
        "tables --psf 0,0 -o out/a.h5",
        "backproject --psf 0,0 -o out/a.h5",
        "project truth.h5 --psf 0,0 -o out/a.h5 --like",
        f"bench {QUICK} --repeats 1 -o out/a.h5",
        f"recon {QUICK} --save-every 1 -o out/a.h5",
    ],
)
def test_every_command_that_writes_withholds_them(command: str) -> None:
    save_volume("truth.h5", disc())
    osem(command, f"{FOLDER}/Aiko 1")
    assert holders("Nakamura", "Aiko", "Okonkwo", "truth.h5") == []
    osem(command, f"{FOLDER}/Aiko 1", "--identifiers", "--force")
    assert holders("Nakamura")


def test_a_copy_passes_its_origin_on_but_not_its_names() -> None:
    osem("convert -o Aiko.h5 --identifiers", f"{FOLDER}/Aiko 1")
    osem(f"recon Aiko.h5 {QUICK} -o Aiko.nii --identifiers")
    osem(f"recon Aiko.h5 {QUICK} -o out/direct.h5")
    osem(f"recon Aiko.h5 {QUICK} -o out/named.dcm")
    osem("convert Aiko.nii -o out/converted.h5")
    assert holders("Nakamura", "Aiko") == []
    assert holders("Okonkwo") == ["named.dcm"]
    assert "subsets = 2" in attributes("out/converted.h5")["origin_config"]
    assert json.loads(attributes("out/direct.h5")["dicom_attributes"]).keys().isdisjoint({"PatientID", "PatientName"})
    osem("convert out/direct.h5 -o back.dcm")
    assert pydicom.dcmread("back.dcm").PatientWeight == 61


@pytest.mark.parametrize("memory", ["1G", "2K"])
def test_an_interfile_scans_warnings_are_kept_without_its_names(memory: str) -> None:
    save_interfile(SCAN, COUNTS - 25, "scan.hs", "Aiko.s")
    for name in ("scan.hs", "Aiko.s"):
        os.rename(name, f"{FOLDER}/{name}")
    osem(f"recon {QUICK} --active-rows all --memory-limit {memory} -o a.h5 --identifiers", f"{FOLDER}/scan.hs")
    osem(f"recon {QUICK} --active-rows all --memory-limit {memory} -o out/a.h5", f"{FOLDER}/scan.hs")
    osem("convert a.h5 -o out/b.h5")
    assert holders("Nakamura", "Aiko") == []
    for name in "ab":
        assert "negative counts" in attributes(f"out/{name}.h5")["warnings"]


def test_a_dicom_ct_is_enough_and_the_config_still_asks_for_it() -> None:
    save_scan("Lindqvist.h5", counts(0.15))
    osem(f"recon Lindqvist.h5 {QUICK} -o plain.h5")
    assert attributes("plain.h5")["scan"] == "Lindqvist.h5"
    corner = -(BINS - 1) / 2 * SIZE_MM
    write_series("Aiko ct", 1000 * disc() - 1000, [corner, corner, 0], np.diag([SIZE_MM, SIZE_MM, SLICE_MM]))
    osem(f"recon Lindqvist.h5 {QUICK} --energy 140.5 -o out/a.h5 --ct", "Aiko ct")
    assert holders("Lindqvist", "Aiko") == []
    Path("run.toml").write_text(osem("info out/a.h5 --as-config").stdout)
    assert "[file]" in refusal("recon Lindqvist.h5 --config run.toml -o again.h5")
    osem("recon Lindqvist.h5 --config run.toml -o again.h5 --ct", "Aiko ct")
    assert attributes("again.h5")["fingerprint"] == attributes("out/a.h5")["fingerprint"]


def test_files_of_scatter_windows_are_withheld_though_they_share_a_word() -> None:
    for name, window in ("peak.h5", [126, 154]), ("Aiko low.h5", [116, 126]), ("Aiko up.h5", [154, 164]):
        save_scan(name, counts() * (10 if name == "peak.h5" else 1), energy_windows=[["EM", [window]]], from_scanner=1)
    osem(f"recon peak.h5 {QUICK} -o out/a.h5 --scatter tew --scatter-windows", "Aiko low.h5,Aiko up.h5")
    assert attributes("out/a.h5")["scatter"] == "tew"
    assert holders("Aiko", "peak.h5") == []


def test_a_batch_redoes_what_has_other_identifiers_than_it_asks_for() -> None:
    os.rename(f"{FOLDER}/Aiko 1", f"{FOLDER}/IM7")
    for flags, status, named in [
        ("--identifiers", "done", ["IM7.h5", "IM7.html"]),
        ("--report-identifiers", "done", ["IM7.html"]),
        ("", "done", []),
        ("", "skipped", []),
    ]:
        osem(f"batch {QUICK} --output-dir out --reports {flags}", FOLDER)
        assert statuses() == [status]
        assert holders("Okonkwo") == named
        assert holders("Nakamura") == [*named, "results.csv"]
