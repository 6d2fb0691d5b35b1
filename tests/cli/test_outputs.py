"""An output appears whole or not at all, and never takes the place of an input."""

import os
import resource
from pathlib import Path

import pytest
from interfile_files import COUNTS, SCAN, save_interfile
from support import RECON, attributes, folder_contents, load, osem, refusal

pytestmark = pytest.mark.usefixtures("tables", "scan")


@pytest.mark.parametrize("name", ["image.h5", "image.png"])
def test_an_existing_output_is_replaced_only_with_force(name: str) -> None:
    Path(name).write_text("earlier")
    assert refusal(RECON, "--preview", "image.png").startswith(f"{name}: already exists")
    osem(RECON, "--preview", "image.png", "--force")
    assert load("image.h5").shape == (3, 5, 7)
    assert Path("image.png").read_bytes().startswith(b"\x89PNG")
    assert sorted(os.listdir()) == ["image.h5", "image.png", "scan.h5", "tables.h5"]


@pytest.mark.parametrize("name", ["scan.h5", "./tables.h5", "soft.h5", "hard.h5", "here/scan.h5", "none/../scan.h5"])
def test_an_input_is_never_replaced_under_any_name(name: str) -> None:
    os.symlink("scan.h5", "soft.h5")
    os.link("tables.h5", "hard.h5")
    os.symlink(".", "here")
    assert "an input is never replaced" in refusal("recon scan.h5 --tables tables.h5 --force -o", name)


@pytest.mark.parametrize(
    ("name", "cause"), [("none/image.h5", "does not exist"), ("folder.h5", "is a folder"), ("image.tif", "of .h5")]
)
def test_an_impossible_output_is_refused_before_the_scan_is_read(name: str, cause: str) -> None:
    os.mkdir("folder.h5")
    error = refusal("recon missing.h5 --force -o", name)
    assert error.startswith(f"{name}: ")
    assert cause in error


def test_a_write_that_fails_keeps_the_earlier_image() -> None:
    osem(RECON)
    before = folder_contents()
    result = osem(
        RECON, "--force", "--quiet", status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999))
    )
    assert result.stderr == "image.h5: could not be written: File too large\n"
    assert folder_contents() == before


def test_names_with_spaces_accents_and_braces_stay_as_typed() -> None:
    name = "cœur {0} %s.h5"
    os.rename("scan.h5", name)
    assert f"wrote new {name}" in osem("recon --tables tables.h5", name, "-o", f"new {name}").stderr
    assert attributes(f"new {name}")["scan"] == name


def test_a_replaced_file_keeps_its_mode() -> None:
    modes = {"a.hv": 0o600, "a.v": 0o440, "a.png": 0o664, "b.h5": 0o640}
    for name, mode in modes.items():
        Path(name).write_text("earlier")
        os.chmod(name, mode)
    osem("recon scan.h5 --tables tables.h5 --force --preview a.png -o a.hv")
    osem("recon scan.h5 --tables tables.h5 --force --memory-limit 1K -o b.h5")
    assert {name: os.stat(name).st_mode & 0o777 for name in modes} == modes
    assert all(os.path.getsize(name) > 7 for name in modes)


def test_a_report_lists_the_checks_and_the_image_what_was_not_passed() -> None:
    save_interfile(SCAN.replace("imagedata byte order := LITTLEENDIAN\n", ""), COUNTS.astype(">f4"))
    osem("recon scan.hs --psf 0,0 --iterations 1 --subsets 1 -o a.h5 --report a.html")
    osem("convert scan.hs -o b.h5")
    checks = Path("a.html").read_text().split("<h2>Checks</h2>")[1].split("</section>")[0]
    assert "byte order" in checks
    assert all("byte order" in attributes(name)["warnings"] for name in ("a.h5", "b.h5"))
