"""`osem batch`: each scan ends as a whole image, or as a line that says why not."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from cylinder import ANGLES, counts, save_scan
from processes import hidden_files, results, save_stack, statuses
from support import NX, NY, Arrays, attributes, load, osem, random_scan, refusal, save

BATCH = "batch in --tables tables.h5 --output-dir out"


@pytest.fixture(autouse=True)
def scans(tables: Arrays) -> None:
    os.mkdir("in")
    for seed, name in enumerate("abc"):
        save_stack(f"in/{name}.h5", 6 + seed, seed)


def test_each_image_is_what_recon_makes_and_one_plan_serves_all(backend: str) -> None:
    done = osem(BATCH, "--verbose", "--backend", backend)
    assert done.stdout.startswith("3 done, 0 skipped, 0 failed")
    assert "plans made: 1\n" in done.stderr
    for name in "abc":
        osem(f"recon in/{name}.h5 --tables tables.h5 -o {name}.h5 --backend {backend}")
        assert Path(f"out/{name}.h5").read_bytes() == Path(f"{name}.h5").read_bytes()
    assert sorted(os.listdir("out")) == ["a.h5", "b.h5", "c.h5", "results.csv"]


def test_each_distinct_geometry_or_set_of_tables_has_its_own_plan(tables: Arrays) -> None:
    lopsided = "--accept opposite-views"  # No object gives the same ramp in every view.
    for name, turn in zip("abcd", (0, 90, 0, 90), strict=True):
        save_scan(f"{name}.h5", counts() * np.arange(1, 33), arrays={"angles_deg": ANGLES + turn})
    for name, factor in zip("efg", (1, 2, 1), strict=True):
        save(f"{name}.h5", tables | {"LSF": factor * tables["LSF"]} | random_scan())
    assert (
        "plans made: 4\n" in osem(f"batch --output-dir out -v {lopsided}", *(f"{name}.h5" for name in "abcdefg")).stderr
    )
    for name in "abcdefg":
        osem(f"recon {name}.h5 -o alone.h5 --force {lopsided}")
        assert np.array_equal(load(f"out/{name}.h5"), load("alone.h5"))


def test_bad_scans_get_a_line_each_and_do_not_stop_the_rest() -> None:
    Path("in/b.h5").write_bytes(Path("in/b.h5").read_bytes()[:3000])
    Path("in/empty.h5").touch()
    Path("in/notes.txt").write_text("not a scan")
    save("in/nan.h5", {"projections": random_scan()["projections"] * np.nan})
    save("in/shape.h5", {"projections": np.ones((2, 3, 4))})
    done = osem(BATCH, "missing.h5", status=1)
    assert done.stdout.startswith("2 done, 0 skipped, 5 failed")
    errors = {Path(row["scan"]).stem: row["error"] for row in results() if row["status"] == "failed"}
    for stem, cause in {"b": "cut short", "empty": "empty", "nan": "finite", "shape": "views", "missing": ""}.items():
        assert f"{stem}.h5: " in errors[stem]
        assert cause in errors[stem]
        assert errors[stem] in done.stderr
    assert sorted(os.listdir("out")) == ["a.h5", "c.h5", "results.csv"]


def test_a_file_that_crashes_the_hdf5_library_is_one_more_bad_scan() -> None:
    """Version 1.10 trusts the size of a text attribute. Later ones may refuse the file, or skip the attribute."""
    save("in/b.h5", random_scan(), {"nuclide": "Tc-99m"})
    damaged = bytearray(Path("in/b.h5").read_bytes())
    damaged[damaged.index(b"GCOL") + 27] = 0x70
    Path("in/b.h5").write_bytes(damaged)
    status = osem(BATCH, status=None).returncode
    assert (status, statuses()) in [(1, ["done", "failed", "done"]), (0, ["done"] * 3)]
    assert osem("info in/b.h5", status=None).returncode == 2 * status


@pytest.mark.parametrize("ending", ["h5", "nii.gz", "hv"])
def test_a_second_run_does_what_is_missing_and_keeps_what_differs(ending: str) -> None:
    command = f"{BATCH} --format {ending} --voxel-size 2 --slice-size 2"
    osem(command)
    os.remove(f"out/a.{ending}")
    Path("out/a.v").unlink(missing_ok=True)
    save_stack("in/b.h5", 7, seed=9)
    os.utime("in/c.h5")
    before = Path(f"out/b.{ending}").read_bytes()
    osem(command, "--threads", 1, status=1)
    assert statuses() == ["done", "failed", "skipped"]
    assert "not made from this input with these settings" in results()[1]["error"]
    assert Path(f"out/b.{ending}").read_bytes() == before
    osem(command, "--iterations", 5, status=1)
    assert statuses() == ["failed"] * 3
    osem(command, "--force")
    assert statuses() == ["done"] * 3
    assert Path(f"out/b.{ending}").read_bytes() != before


def test_changed_tables_or_a_damaged_image_are_not_taken_for_finished(tables: Arrays) -> None:
    osem(BATCH)
    Path("out/a.h5").write_bytes(Path("out/a.h5").read_bytes()[:-100])
    osem(BATCH, status=1)
    assert statuses() == ["failed", "skipped", "skipped"]
    save("tables.h5", tables | {"LSF": 2 * tables["LSF"]})
    osem(BATCH, status=1)
    assert statuses() == ["failed"] * 3


def test_warnings_stay_in_the_table_when_a_scan_is_skipped() -> None:
    save("in/b.h5", {"projections": random_scan()["projections"] - 30})
    for _ in range(2):
        osem(BATCH)
        assert ["negative counts" in row["warnings"] for row in results()] == [False, True, False]


def test_two_inputs_with_one_stem_are_refused_before_any_work() -> None:
    np.save("a.npy", random_scan()["projections"])
    assert "in/a.h5 and a.npy have the same stem" in refusal(BATCH, "a.npy")
    assert not Path("out").exists()


def test_a_list_file_and_odd_names_work() -> None:
    names = ["=1+1, é.h5", "1.2.840.7", "1.2.840.8"]
    for name in names:
        shutil.copy("in/a.h5", name)
    Path("list.txt").write_text("\r\n".join(names), encoding="utf-8-sig")
    osem("batch list.txt --tables tables.h5 --output-dir out/deep --results table.csv")
    assert sorted(os.listdir("out/deep")) == ["1.2.840.7.h5", "1.2.840.8.h5", "=1+1, é.h5"]
    assert [row["scan"] for row in results("table.csv")] == ["'" + names[0], *names[1:]]


def test_a_folders_tables_and_images_are_not_scans() -> None:
    np.save("scan.npy", random_scan()["projections"])
    for status in ("done", "skipped"):
        osem("batch . --tables tables.h5 --output-dir .")
        assert statuses("results.csv") == [status]


def test_no_input_and_no_other_file_is_replaced() -> None:
    before = Path("in/b.h5").read_bytes()
    osem("batch in --tables tables.h5 --output-dir in --force", status=1)
    os.mkdir("out")
    os.symlink("../in/b.h5", "out/a.h5")
    Path("out/results.csv").write_text("mine")
    assert "already exists" in refusal(BATCH)
    osem(BATCH, "--force", status=1)
    assert "an input is never replaced" in results()[0]["error"]
    assert Path("in/b.h5").read_bytes() == before


def test_shards_make_the_whole_batch_between_them() -> None:
    for shard, stems in enumerate(["ac", "b"]):
        osem(BATCH, "--shard", f"{shard}/2")
        assert [Path(row["scan"]).stem for row in results(f"out/results_{shard}_of_2.csv")] == list(stems)
    assert osem(BATCH, "--shard", "7/8").stdout.startswith("0 done")
    assert osem(BATCH).stdout.startswith("0 done, 3 skipped")
    assert "from 0 to N - 1" in refusal(BATCH, "--shard", "2/2")


def test_time_slots_previews_and_reports_are_completed() -> None:
    save_scan("gated.h5", counts(), 2 * counts(), time_slots=2)
    command = "batch gated.h5 --output-dir out --previews --reports"
    osem(command)
    made = sorted(os.listdir("out"))
    assert made[:-1] == [f"gated_slot{slot}.{ending}" for slot in "12" for ending in ("h5", "html", "png")]
    first = os.stat("out/gated_slot1.h5")
    os.remove("out/gated_slot2.png")
    osem(command)
    assert sorted(os.listdir("out")) == made
    assert os.stat("out/gated_slot1.h5").st_ino == first.st_ino
    assert attributes("out/gated_slot2.h5")["time_slot"] == 2
    assert not hidden_files("out")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("batch in --tables none.h5 --output-dir out", "none.h5: does not exist"),
        (f"{BATCH} --beta 1", "--beta has no effect"),
        (f"{BATCH} --format tif", "--format is 'tif'"),
        ("batch in --tables tables.h5 --output-dir tables.h5/out", "cannot be created"),
    ],
)
def test_what_would_fail_every_scan_is_refused_once(words: str, cause: str) -> None:
    assert cause in refusal(words)


def test_every_entry_of_a_folder_has_a_row_or_a_line() -> None:
    os.mkdir("in/more")
    os.symlink("gone", "in/1.2.840.5")
    Path("in/IM9").write_bytes(bytes(900))
    Path("in/d.h5.xz").write_bytes(b"\xfd7zXZ\0")
    Path("in/README").write_text("Exported on Monday\n")
    shutil.copy("in/a.h5", "in/.e.h5")
    osem("convert in/a.h5 --arc 360 -o in/f.hs")
    log = osem(BATCH, "in/b.h5", status=1).stderr
    rows = {Path(row["scan"]).name: row["status"] for row in results()}
    assert rows == dict.fromkeys(["a.h5", "b.h5", "c.h5", "f.hs"], "done") | {"1.2.840.5": "failed", "IM9": "failed"}
    for line in ("warning: in/more: ", "warning: in/d.h5.xz: ", "in/README: ", "in/.e.h5: ", "warning: in/b.h5: "):
        assert line in log
    assert "in/f.s" not in log


@pytest.mark.parametrize(
    "words",
    [
        "in/b.h5 --results in/a.h5",
        "list.csv --results list.csv",
        "in --results in/notes.csv",
        "in/a.h5 scan.hs --results scan.csv",
        "in/a.h5 --results link.csv",
    ],
)
def test_even_force_does_not_make_an_input_the_results_table(words: str) -> None:
    Path("list.csv").write_text("in/a.h5\n")
    Path("in/notes.csv").write_text("dose,time\n")
    osem("convert in/a.h5 --arc 360 -o scan.hs")
    Path("scan.hs").write_text(Path("scan.hs").read_text().replace(":= scan.s", ":= scan.csv"))
    os.rename("scan.s", "scan.csv")
    os.symlink("in/c.h5", "link.csv")
    before = {path: path.read_bytes() for path in Path("in").iterdir()}
    assert words.split()[-1] in refusal(f"batch --tables tables.h5 --output-dir out --force {words}")
    assert {path: path.read_bytes() for path in Path("in").iterdir()} == before


@pytest.mark.parametrize("name", ["a.nii.gz", "a_std.nii.gz", "a.png", "a.html", "a_roi.csv"])
def test_a_file_that_is_cut_or_changed_is_neither_finished_nor_replaced(name: str) -> None:
    save("labels.h5", {"image": np.ones((6, NY, NX))})
    command = "batch in/a.h5 --tables tables.h5 --output-dir out --format nii.gz --previews --reports"
    command += " --roi labels.h5 --uncertainty 2"
    osem(command)
    whole = Path("out", name).read_bytes()
    Path("out", name).write_bytes(whole[:-11])
    osem(command, status=1)
    assert f"{name}: already exists" in results()[0]["error"]
    assert Path("out", name).read_bytes() == whole[:-11]
    Path("out", name).write_bytes(whole)
    assert "1 skipped" in osem(command).stdout
    os.remove(Path("out", name))
    assert "1 done" in osem(command).stdout


def test_an_earlier_images_preview_is_drawn_again() -> None:
    osem(BATCH, "--previews")
    before = Path("out/a.png").read_bytes()
    osem(BATCH, "--iterations", 1, "--force")
    assert "3 done" in osem(BATCH, "--iterations", 1, "--previews").stdout
    assert Path("out/a.png").read_bytes() != before
