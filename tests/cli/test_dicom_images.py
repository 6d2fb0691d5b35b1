"""The DICOM images that osem writes, as other programs read them."""

from pathlib import Path
from typing import Any

import numpy as np
import pytest
from dicom_files import RECON, assert_valid, code, convert, pydicom, random_counts, small_scan, tomo, tool, write
from support import Array, load, osem, save

VALUES = np.random.default_rng(8).random((5, 6, 7)).astype(np.float32) * 900
COS, SIN = np.cos(0.02), np.sin(0.02)
AFFINES = {
    "head first": [[3, 0, 0, -11], [0, 3, 0, 40], [0, 0, -5, 210], [0, 0, 0, 1]],
    "feet first": [[3, 0, 0, -11], [0, 3, 0, 40], [0, 0, 5, 210], [0, 0, 0, 1]],
    "tilted": [[3, 0, 0, -11], [0, 3 * COS, 5 * SIN, 40], [0, 3 * SIN, -5 * COS, 210], [0, 0, 0, 1]],
}


def assert_same_in_the_patient(values: Array, affine: Array, truth: Array) -> None:
    """`values` are [z, y, x], and the affines take (x, y, z) to the patient."""
    z, y, x = np.indices(values.shape).reshape(3, -1)
    indices = (np.linalg.inv(truth) @ affine @ [x, y, z, np.ones_like(x)])[2::-1]
    assert np.allclose(indices, indices.round(), atol=0.01) and indices.min() > -0.5
    assert np.allclose(values.ravel(), VALUES[tuple(indices.round().astype(int))], atol=0.02)


@pytest.mark.parametrize("layout", AFFINES)
def test_dcm2niix_simpleitk_and_osem_find_every_voxel_in_its_place(layout: str) -> None:
    truth = np.array(AFFINES[layout], float)
    save("image.h5", {"image": VALUES, "affine_lps_mm": truth})
    Path("series").mkdir()
    convert("image.h5", "series/image.dcm")
    convert("series/image.dcm")
    assert np.allclose(load("out.h5"), VALUES, atol=0.02) and np.allclose(load("out.h5", "affine_lps_mm"), truth)

    itk = pytest.importorskip("SimpleITK")
    image = itk.ReadImage("series/image.dcm")
    affine = np.eye(4)
    affine[:3] = np.column_stack([np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing(), image.GetOrigin()])
    assert_same_in_the_patient(itk.GetArrayFromImage(image), affine, truth)

    tool("dcm2niix", "-f", "theirs", "-o", ".", "series")
    nifti = pytest.importorskip("nibabel").load("theirs.nii")
    assert_same_in_the_patient(nifti.get_fdata().T, np.diag([-1, -1, 1, 1]) @ nifti.affine, truth)


@pytest.mark.parametrize(
    ("character_set", "name"),
    [
        (["ISO 2022 IR 13", "ISO 2022 IR 87"], "ｽｽﾞｷ^ﾊﾅｺ=鈴木^花子=すずき^はなこ"),
        (["", "ISO 2022 IR 87", "ISO 2022 IR 159"], "Mori^Ogai=森^鷗外"),
        (["", "ISO 2022 IR 149"], "Kim^Minsu=金^民秀=김^민수"),
        (["ISO 2022 IR 100", "ISO 2022 IR 144"], "Søren^Å=Иван^Пётр"),
        ("GB18030", "Li^Na=李^娜"),
        ("ISO_IR 101", "Łęcki^Żaneta"),
    ],
)
def test_a_name_survives_in_any_character_set(character_set: Any, name: str) -> None:
    write(small_scan(SpecificCharacterSet=character_set, PatientName=name))
    osem(f"{RECON} -o image.dcm")
    assert str(pydicom.dcmread("image.dcm").PatientName) == name


def test_every_series_has_a_number_and_a_description_of_its_own() -> None:
    scan = tomo(random_counts(2, 1, 1, 2, 8, 2, 8), 45)
    scan.update({"SeriesNumber": 1, "SpecificCharacterSet": "ISO_IR 192"})
    for name, window in ("Ruhe", 1), ("Ruhe", 2), ("Belastung " + "ä" * 25, 1):
        scan.SeriesDescription = name
        write(scan)
        osem(f"{RECON} --window {window} --scatter none --uncertainty 2 -o image{name[0]}{window}.dcm")
    images = [pydicom.dcmread(path) for path in sorted(Path().glob("image*.dcm"))]
    for keyword in "SeriesNumber", "SeriesDescription", "SeriesInstanceUID":
        assert len({image[keyword].value for image in images}) == 12
    assert images[-1].SeriesDescription == "Ruhe, osem 187-229 keV std slot 2, for research only"
    assert_valid("imageB1_slot1.dcm")


@pytest.mark.parametrize("methods", [[], ["113100", "113107"]])
def test_an_image_keeps_its_history_and_names_its_source(methods: list[str]) -> None:
    scan = small_scan(LossyImageCompression="01", LossyImageCompressionRatio=7, PatientIdentityRemoved="YES")
    scan.CorrectedImage = ["NRGY", "LIN"]
    scan.DeidentificationMethodCodeSequence = [code(value, f"Option {value}", "DCM") for value in methods]
    write(scan)
    save("mu.h5", {"image": np.full((6, 8, 8), 0.15)})
    assert "with loss, by 7" in osem(f"{RECON} --mu mu.h5 -o image.dcm").stderr
    image = pydicom.dcmread("image.dcm")
    assert (image.LossyImageCompression, image.LossyImageCompressionRatio) == ("01", 7)
    assert (image.CorrectedImage, image.PatientIdentityRemoved) == (["NRGY", "LIN", "ATTN"], "YES")
    assert [each.CodeValue for each in image.get("DeidentificationMethodCodeSequence", [])] == methods
    assert image.SourceImageSequence[0].ReferencedSOPInstanceUID == scan.SOPInstanceUID
    assert_valid("image.dcm")
