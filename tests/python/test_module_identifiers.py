"""What the module writes names no more than what the command writes."""

import json
import os
from pathlib import Path

import osem
from cylinder import counts, save_scan
from interfile_files import SCAN, save_interfile

QUICK = {"iterations": 1, "subsets": 1, "psf": (0, 0), "active_rows": "all"}


def test_an_image_of_an_interfile_scan_is_saved_without_its_path() -> None:
    os.mkdir("Haddad")
    save_interfile(SCAN)
    for name in ("scan.hs", "scan.s"):
        os.rename(name, f"Haddad/{name}")
    osem.write_volume("later.nii", osem.reconstruct_volume("Haddad/scan.hs", output="now.h5", **QUICK))
    osem.reconstruct("Haddad/scan.hs", output="named.h5", identifiers=True, **QUICK)
    named = [b"Haddad" in Path(name).read_bytes() for name in ("later.nii", "now.h5", "named.h5")]
    assert named == [False, False, True]


def test_a_scan_in_memory_keeps_its_patient_to_itself() -> None:
    save_scan("scan.h5", counts(), dicom_attributes=json.dumps({"PatientName": "Haddad^Lina"}))
    scan = osem.read_scan("scan.h5")
    assert "Haddad" in scan.acquisition["dicom_attributes"]
    osem.write_scan("copy.h5", scan)
    osem.write_volume("image.h5", osem.reconstruct_volume(scan, **QUICK))
    assert not any(b"Haddad" in Path(name).read_bytes() for name in ("copy.h5", "image.h5"))
