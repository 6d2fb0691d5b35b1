"""Config files, and the record of its run that each output holds."""
# include "data/support/words.hpp"

import json
import re
import shutil
import tomllib
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, Arrays, assert_close, attributes, interleaved, load, osem, refusal, save, solve

CLEAN = 'scan = "scan.h5"\ntables = "tables.h5"\nsubsets = 5\niterations = 2\nslices = "0:3"\n'
SAVED: dict[str, Callable[[str], bytes]] = {
    "clean": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: ("# Müller 🙂\n" + text).encode("utf-16"),
    "no-break spaces": lambda text: text.replace(" ", "\u00a0").encode(),
    "capitals": lambda text: text.replace("subsets", "Subsets").replace("iterations", "ITERATIONS").encode(),
    "comments": lambda text: ("# A title\n\n" + text.replace("\n", "  # a note\n\n")).encode(),
    "quoted numbers": lambda text: text.replace("= 5", "= '5'").replace("= 2", "= 2.0").encode(),
    "no last break": lambda text: text.strip().encode(),
    "backslashes": lambda text: text.replace('"scan.h5"', r"'.\scan.h5'").encode(),
    "switches": lambda text: (text + "keep_unmeasured = false\nforce = true\n").encode(),
}


def test_a_config_keeps_accents_and_percent_signs_in_a_name(tables: Arrays, scan: Arrays) -> None:
    Path("run.toml").write_text(CLEAN + 'output = "día %41 \\u00e9.h5"\n')
    osem("recon --config run.toml")
    assert Path("día %41 é.h5").exists()


@pytest.mark.parametrize("how", SAVED)
def test_a_config_gives_the_same_image_however_it_was_saved(tables: Arrays, scan: Arrays, how: str) -> None:
    Path("run.toml").write_bytes(SAVED[how](CLEAN))
    osem("recon --config run.toml -o image.h5")
    assert_close(load("image.h5"), solve(tables, scan, interleaved(5), 2))


def test_the_command_line_wins_and_paths_start_at_the_config(tables: Arrays, scan: Arrays) -> None:
    folder = Path("étude 1")
    folder.mkdir()
    shutil.move("tables.h5", folder)
    (folder / "run.toml").write_text(CLEAN + 'output = "image.h5"\nquiet = true\n')
    assert "iteration 3" in osem("recon scan.h5 --iterations 3 -v --config", folder / "run.toml").stderr
    assert_close(load(folder / "image.h5"), solve(tables, scan, interleaved(5), 3))


def test_a_list_is_a_value_with_commas_and_a_keyword_is_not_a_path(scan: Arrays) -> None:
    Path("in").mkdir()
    Path("in/run.toml").write_text("psf = [1.5, 0.02]\narc = 360\nradius = 100.5\nbin_size = 4\nslice-size = 4\n")
    osem("tables scan.h5 --config in/run.toml -o built.h5")
    osem("tables scan.h5 --psf 1.5,0.02 --arc 360 --radius 100.5 --bin-size 4 --slice-size 4 -o typed.h5")
    assert np.array_equal(load("built.h5", "LSF"), load("typed.h5", "LSF"))
    assert attributes("built.h5")["fingerprint"] == attributes("typed.h5")["fingerprint"]
    Path("in/run.toml").write_text('arc = 360\nscatter = "tew"\n')
    assert "in/tew" not in refusal("recon scan.h5 --config in/run.toml -o image.h5")


@pytest.mark.parametrize(
    ("lines", "typed"),
    [
        ("window = 1\npsf = [2, 0.03]", "--window 1 --psf 2,0.03"),
        ("window = 1\npsf = [[2, 0.03]]", "--window 1 --psf 2,0.03"),
        ("window = 1\nscatter = 'tew'\nscatter-windows = [3, 2]", "--window 1 --scatter tew --scatter-windows 3,2"),
        ("psf = [2, 0.03]", "--psf 2,0.03"),
        ("psf = [[2, 0.03], [3, 0.02]]", "--psf 2,0.03 --psf 3,0.02"),
        ("psf = ['2,0.03', '3,0.02']", "--psf 2,0.03 --psf 3,0.02"),
        ("scatter = 'dew'\nscatter-windows = [3, 2]", "--scatter dew --scatter-windows 3 --scatter-windows 2"),
    ],
)
def test_a_list_is_one_value_or_one_for_each_photopeak(scan: Arrays, lines: str, typed: str) -> None:
    stacks = {f"projections_{number}": scan["projections"] // (number % 4 * 4 + 2) for number in (2, 3, 4)}
    windows = [["", [energies]] for energies in ([190, 230], [230, 250], [170, 190], [260, 300])]
    save("scan.h5", scan | stacks, {"energy_windows": json.dumps(windows), "bin_size_mm": 4, "slice_size_mm": 4})
    if "--window" not in typed:
        lines, typed = lines + "\nwindow = [1, 4]\nsensitivity = [2, 1]", typed + " --window 1,4 --sensitivity 2,1"
    Path("run.toml").write_text(lines)
    recon = "recon scan.h5 --arc 360 --radius 150 --iterations 1 --subsets 1"
    osem(f"{recon} --config run.toml -o listed.h5")
    osem(f"{recon} {typed} -o typed.h5")
    assert np.array_equal(load("listed.h5"), load("typed.h5"))


def test_each_config_in_the_manual_is_taken() -> None:
    pages = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    examples = re.findall(r"^```toml\n(# osem recon --config.*?)^```", pages, re.MULTILINE | re.DOTALL)
    assert examples
    for example in examples:
        Path("run.toml").write_text(example)
        assert "No such file" in refusal("recon --config run.toml -o image.h5")


@pytest.mark.parametrize(
    ("line", "causes"),
    [
        ("iteratons = 3", ["line 2", "'iteratons'", "'iterations'"]),
        ("Voxel_Size_mm = 3", ["'Voxel_Size_mm'", "'voxel-size'"]),
        ("susbets = 3", ["'susbets'", "'subsets'"]),
        ("iterations = 2.5", ["line 2: iterations is '2.5'", "whole number"]),
        ("radius = 250,5", ["line 2", "250,5", "4.5"]),
        ('radius = "250,5"', ["radius is '250,5'", "decimal point"]),
        ("radius = nan", ["radius is 'nan'"]),
        ("backend = cpu", ["line 2", "quotes"]),
        ("backend = \u201ccpu\u201d", ["line 2", "plain quotes"]),
        ("région = é", ["line 2", "not TOML"]),
        ('mu = "C:\\scans\\mu.h5"', ["line 2", "single quotes"]),
        ("--iterations 3", ["line 2", "name = value"]),
        ("iterations: 3", ["line 2", "name = value"]),
        ("[algorithm]\niterations = 3", ["'algorithm' is a section"]),
        ("bin_size = 3\nbin-size = 4", ["line 3", "also in line 2"]),
        ("subsets = 3\nsubsets = 4", ["line 3", "once"]),
        ('force = "yes"', ["force is 'yes'", "true or false"]),
        ("mu = false", ["mu is 'false'", "remove it"]),
        ("psf = []", ["empty list"]),
        ("psf = [[[1, 2]]]", ["three deep"]),
        ("holes = [[1, 2, 30], [2, 1, 40]]", ["holes has 2 values"]),
        ('config = "other.toml"', ["cannot name another"]),
        ('mu = "a\\u0000b"', ["zero byte"]),
        ("# M\udcfcller", ["UTF-8"]),
    ],
)
def test_a_bad_config_names_the_line_and_the_cause(line: str, causes: list[str]) -> None:
    Path("run.toml").write_text(f'scan = "scan.h5"\n{line}\n', errors="surrogateescape")
    error = refusal("recon --config run.toml -o image.h5")
    assert all(cause in error for cause in ["run.toml: ", *causes]), error


def test_what_is_required_must_be_in_one_of_the_two() -> None:
    Path("run.toml").touch()
    assert "--output is required" in refusal("recon scan.h5 --config run.toml")
    assert "missing.toml: cannot be read" in refusal("recon scan.h5 -o image.h5 --config missing.toml")


def test_a_misspelt_flag_or_command_is_answered_with_the_nearest() -> None:
    assert "try --iterations" in refusal("recon scan.h5 -o image.h5 --iter=3")
    assert "try --bin-size" in refusal("recon scan.h5 -o image.h5 --bin_size 3")
    assert "try recon" in refusal("reconstruct scan.h5")
    assert "try" not in refusal("recon scan.h5 -o image.h5 --zzzzzz")


def recorded(path: str) -> str:
    return osem("info --as-config", path).stdout


def fingerprint(path: str) -> str:
    return next(line.split()[1] for line in osem("info", path).stdout.splitlines() if "fingerprint" in line.split())


@pytest.mark.parametrize("ending", ["h5", "nii", "nii.gz", "hv", "h33", "dcm", "npy"])
def test_each_format_holds_a_config_that_repeats_the_run(tables: Arrays, scan: Arrays, ending: str) -> None:
    name = 'é "a" \\ := ; #.h5'
    shutil.move("scan.h5", name)
    osem(f"backproject --tables tables.h5 --slices 1:3 --slice-size 2.50 -o first.{ending}", name)
    settings = tomllib.loads(recorded(f"first.{ending}"))
    assert settings["scan"] == str(Path(name).absolute())
    assert settings["slices"] == "1:3"
    Path("elsewhere").mkdir()
    Path("elsewhere/run.toml").write_text(recorded(f"first.{ending}"))
    osem(f"backproject --config elsewhere/run.toml --force -o again.{ending}")
    osem(f"compare again.{ending} first.{ending} --tolerance 0")
    assert len(fingerprint(f"first.{ending}")) == 32


def test_dicom_holds_settings_that_are_too_long_for_its_comment(tables: Arrays, scan: Arrays) -> None:
    folder = Path(*["é" * 100] * 10)
    folder.mkdir(parents=True)
    shutil.move("scan.h5", folder)
    osem("backproject --tables tables.h5 --slice-size 2 -o image.dcm", folder / "scan.h5")
    assert tomllib.loads(recorded("image.dcm"))["scan"] == str(folder.absolute() / "scan.h5")


def test_the_fingerprint_follows_contents_and_settings_but_not_paths(tables: Arrays, scan: Arrays) -> None:
    def converted(words: str) -> str:
        osem(f"convert {words} --force")
        return str(attributes(words.split()[-1])["fingerprint"])

    first = converted("scan.h5 --arc 360 --radius 90 -o a.h5")
    shutil.copy("scan.h5", "copy.h5")
    assert converted("copy.h5 --radius 90 --arc 360 --quiet -o b.h5") == first
    assert converted("scan.h5 --arc 360 --radius 91 -o c.h5") != first
    scan["projections"][1, 2, 3] += 1
    save("scan.h5", scan)
    assert converted("scan.h5 --arc 360 --radius 90 -o d.h5") != first


def test_a_changed_or_missing_input_is_pointed_out(scan: Arrays) -> None:
    osem("convert scan.h5 --arc 360 -o scan.hs")
    osem("convert scan.hs --identifiers -o copy.h5")
    checksum = json.loads(attributes("copy.h5")["input_checksums"])[str(Path("scan.hs").absolute())]
    shown = osem("info copy.h5")
    assert checksum in shown.stdout
    assert "first made by osem convert" in shown.stdout
    assert "has changed" not in shown.stderr
    Path("scan.s").write_bytes(Path("scan.s").read_bytes()[::-1])
    assert "scan.hs: has changed" in osem("info copy.h5").stderr
    assert "scan.hs: has changed" in osem("info copy.h5 --as-config").stderr
    Path("scan.hs").unlink()
    assert "scan.hs: cannot be read now" in osem("info copy.h5 --as-config").stderr
    assert "records no run" in refusal("info scan.h5 --as-config")
