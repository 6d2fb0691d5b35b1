"""The README's and the manual's commands run as they are written, their flags exist, and their links lead somewhere."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import nibabel
import numpy as np
import pydicom
import pytest
from dicom_files import item, tomo, window, write, write_series
from interfile_files import SCAN, save_interfile
from support import PROGRAM, ROOT, osem, save

PAGES = sorted([ROOT / "README.md", *(ROOT / "docs").glob("*.md")])
COMMAND = re.compile(r"^ *(?:\$ |srun .*? )?(?:build/)?(osem [a-z-]+\b(?:.*\\\n)*.*)$", re.MULTILINE)
VIEWS, BINS = 42, 16


def code_of(page: Path) -> str:
    fenced = r"^```(?:sh|bash)\n(.*?)^```"
    rest = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)
    indented = re.findall(r"^    .*\n", rest, re.MULTILINE)
    return "".join(re.findall(fenced, page.read_text(), re.MULTILINE | re.DOTALL) + indented)


def commands_of(page: Path) -> list[str]:
    """Deeper lines are a command's output."""
    return COMMAND.findall(re.sub(r"^ {6,}osem .*$", "", code_of(page), flags=re.MULTILINE))


def save_bed(path: str, z_mm: float, frame: str) -> None:
    energies = [(102, 124), (187, 229), (229, 251), (167, 187), (124, 135), (91, 102)]
    chords = np.sqrt(np.maximum(0, 5**2 - (np.arange(BINS) - (BINS - 1) / 2) ** 2))
    means = np.array([20, 20, 1, 4, 1, 4]).reshape(6, 1, 1, 1, 1, 1, 1) * np.tile(chords, (12, 12, 1))
    scan = tomo(np.random.default_rng(1).poisson(means).astype(np.uint16), 30)
    scan.EnergyWindowInformationSequence = [window("EM", *range_kev) for range_kev in energies]
    scan.DetectorInformationSequence[0].ImagePositionPatient[2] = z_mm
    scan.RadiopharmaceuticalInformationSequence = [
        item(
            RadionuclideCodeSequence=[item(CodeMeaning="^177^Lutetium")],
            RadiopharmaceuticalStartDateTime="20240516093000",
        )
    ]
    scan.AcquisitionDate, scan.AcquisitionTime = "20240517", "100000"
    scan.FrameOfReferenceUID = frame
    write(scan, path)


def save_study() -> None:
    """Two beds with their CT and regions."""
    frame = pydicom.uid.generate_uid()
    for name, z_mm in [("bed1.dcm", 100), ("bed2.dcm", 76)]:
        save_bed(name, z_mm, frame)
    body = np.pad(np.zeros((24, 12, 12)), 2, constant_values=-1000)
    write_series("ct", body, np.array([-30, -30, 12]), 4 * np.eye(3), FrameOfReferenceUID=frame)
    affine = np.array([[-4, 0, 0, 30], [0, -4, 0, 30], [0, 0, 4, 12], [0, 0, 0, 1.0]])
    nibabel.save(nibabel.Nifti1Image((body.T == 0).astype(np.uint8), affine), "organs.nii.gz")


@pytest.fixture(scope="module")
def inputs(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Small files with the names that the manual uses."""
    folder = tmp_path_factory.mktemp("manual")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        rng = np.random.default_rng(2)
        counts = rng.poisson(20, (3, VIEWS, BINS)).astype("f4")
        shape = (VIEWS, 64, 64)
        lsf = {"LSF": rng.random((2, 3 * BINS)), "normalization": np.ones((VIEWS, BINS))}
        save("tables.h5", {"U": rng.integers(0, 2, shape), "S": rng.integers(0, 2 * BINS, shape)} | lsf)
        save("scan.h5", {"projections": counts})
        os.mkdir("scans")
        shutil.copy("scan.h5", "scans")
        Path("scans.txt").write_text("scans/scan.h5\n")
        np.save("stack.npy", counts)
        nibabel.save(nibabel.Nifti1Image(counts.transpose(2, 0, 1), np.diag([4.0, 4, 1, 1])), "stack.nii.gz")
        save_interfile(SCAN)
        save("mu.h5", {"image": np.full((5, 8, 8), 0.15)}, {"voxel_size_mm": 4, "slice_size_mm": 7})
        osem("convert mu.h5 -o mu.hv")
        save_study()
    return folder


def save_raw_arrays() -> None:
    for name in ("u", "s"):
        with open(f"{name}.bin", "wb") as file:
            file.truncate(4 * 336 * 168 * 168)
    np.eye(1, 3 * 336, 100, "f4").tofile("lsf.bin")
    np.ones((336, 336), "f4").tofile("norm.bin")
    np.tile(np.eye(1, 336, 100, "f4"), (336, 1)).tofile("counts.bin")


@pytest.mark.parametrize("page", [page for page in PAGES if commands_of(page)], ids=lambda page: page.name)
def test_every_command_runs(page: Path, inputs: Path, why_no_cuda: str | None) -> None:
    shutil.copytree(inputs, ".", dirs_exist_ok=True)
    environment = os.environ | {"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}", "SLURM_ARRAY_TASK_ID": "0"}
    for command in commands_of(page):
        if "u.bin" in command:
            save_raw_arrays()
        # An example that reads an image follows the reader's own reconstruction, and none replaces a file.
        if re.match(r"osem \w+ image\.", command):
            for name in ("image.h5", "image.nii.gz", "expected.h5"):
                osem("recon scan.h5 --tables tables.h5 --force -o", name)
        for name in re.findall(r"(?:-o|--preview|--report) (\S+)", command):
            Path(name).unlink(missing_ok=True)
        shutil.rmtree("images", ignore_errors=True)
        words = command.replace("--backend cuda", "--backend cpu") if why_no_cuda else command
        run = subprocess.run(["bash", "-c", words], env=environment, capture_output=True, text=True)
        assert run.returncode == 0, f"{command}\n{run.stderr}"


def test_every_flag_that_is_named_exists() -> None:
    commands = re.findall(r"^  ([a-z]+)  ", osem("--help").stdout, re.MULTILINE)
    helps = "".join(osem(f"{command} --help").stdout for command in ["", *commands])
    offered = set(re.findall(r"--[a-z-]+", helps)) | {"--kill-on-bad-exit"}  # That one is srun's.
    for page in [*PAGES, ROOT / "CHANGELOG.md"]:
        assert set(re.findall(r"`(--[a-z-]+)", page.read_text())) - offered == set(), page.name


def anchors_of(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_and_source_file_that_is_named_exists() -> None:
    for page in [*PAGES, ROOT / "CHANGELOG.md"]:
        prose = re.sub(r"^```cpp.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: {name}"
            assert not anchor or anchor in anchors_of(target), f"{page.name}: {name}#{anchor}"
        for name in re.findall(r"`((?:data|io|projector|recon|tests|tools)/[\w/.]*)`", page.read_text()):
            assert (ROOT / name).exists(), f"{page.name}: {name}"
    linked = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES if page.parent != ROOT and f"(docs/{page.name})" not in linked] == []
