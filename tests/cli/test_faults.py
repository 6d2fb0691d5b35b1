"""No fault leaves a partial file under a final name, or harms an earlier result."""

import os
import random
import resource
import shutil
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from processes import (
    SLOW,
    hidden_files,
    results,
    save_slow_problem,
    save_stack,
    start,
    statuses,
    stored_pieces,
    wait_until,
)
from support import RECON, folder_contents, load, osem, random_tables, refusal, save

ENDLESS = "--tables tables.h5 --subsets 10 --iterations 100000 --backend reference"


def images(folder: str) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in Path(folder).glob("[!.]*.h5")}


def test_a_batch_killed_at_50_moments_resumes_to_the_same_bits() -> None:
    save("tables.h5", random_tables(12, 12))
    os.mkdir("in")
    for seed, slices in enumerate([3, 70, 8, 5, 90, 1]):
        save_stack(f"in/{seed}.h5", slices, seed)
    command = "batch in --tables tables.h5 --backend cpu --iterations 20 --memory-limit 150K --output-dir"
    began = time.perf_counter()
    osem(command, "undisturbed")
    seconds = time.perf_counter() - began
    want = images("undisturbed")
    moments = random.Random(1)
    for _ in range(50):
        process = start(f"{command} out")
        wait_until(Path("out").exists, process)
        time.sleep(moments.uniform(0, 0.8 * seconds))
        process.kill()
        process.communicate()
        left = images("out")
        assert left.items() <= want.items()
        osem(command, "out")
        assert images("out") == want
        assert statuses().count("skipped") == len(left)
        assert not hidden_files("out")
        shutil.rmtree("out")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_keeps_the_earlier_image(number: int) -> None:
    save_slow_problem(1)
    osem(RECON)
    before = folder_contents()
    process = start(f"recon scan.h5 {ENDLESS} -o image.h5 --force", preexec_fn=default_sigint)
    while "reconstructing" not in process.stderr.readline():
        assert process.poll() is None
    process.send_signal(number)
    process.communicate()
    assert process.returncode == -number
    assert Path("image.h5").read_bytes() == before[Path("image.h5")]
    if number == signal.SIGKILL:
        osem(RECON, "--force")
    assert folder_contents() == before


def default_sigint() -> None:
    """A shell's background job ignores it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def test_an_interrupted_batch_says_how_far_it_came() -> None:
    save_slow_problem(1)
    process = start(f"batch scan.h5 missing.h5 {ENDLESS} --output-dir out", preexec_fn=default_sigint)
    while "failed" not in process.stderr.readline():
        assert process.poll() is None
    process.send_signal(signal.SIGINT)
    assert "interrupted: 0 done, 0 skipped, 1 failed, 1 not run" in process.stderr.read()
    process.communicate()
    assert statuses() == ["not run", "failed"]
    assert os.listdir("out") == ["results.csv"]


def room_for(size: int) -> dict:
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


def test_a_disk_too_small_for_a_stack_is_found_before_computing() -> None:
    save_slow_problem(400)
    osem(RECON)
    before = folder_contents()
    failed = osem(f"recon scan.h5 {ENDLESS} -o image.h5 --force --memory-limit 100K", status=1, **room_for(100_000))
    assert "image.h5: could not be written: File too large" in failed.stderr
    assert folder_contents() == before


def test_a_full_disk_fails_the_scans_that_do_not_fit_and_a_second_run_does_them() -> None:
    save_slow_problem(100)
    save_stack("small.h5", 2)
    command = "batch scan.h5 small.h5 --tables tables.h5 --output-dir out"
    osem(command, status=1, **room_for(50_000))
    assert "could not be written" in results()[0]["error"]
    assert sorted(os.listdir("out")) == ["results.csv", "small.h5"]
    osem(command)
    assert statuses() == ["done", "skipped"]


@pytest.mark.parametrize("command", ["recon scan.h5 -o {}/image.h5", "batch scan.h5 --output-dir {}"])
def test_an_unwritable_folder_is_found_before_computing(command: str) -> None:
    save_slow_problem(1)
    os.mkdir("locked", 0o555)
    # Permissions do not hold root back.
    assert "cannot be written" in refusal(f"{command.format('/proc' if os.geteuid() == 0 else 'locked')} {ENDLESS}")


@pytest.mark.parametrize(
    ("command", "lock"),
    [
        ("recon scan.h5 -o image.h5", ".image.h5.osem-lock"),
        ("batch scan.h5 --output-dir out", "out/.results.csv.osem-lock"),
    ],
)
def test_of_two_runs_aimed_at_one_output_the_second_is_refused(command: str, lock: str) -> None:
    save_slow_problem(1)
    first = start(f"{command} {ENDLESS}")
    while "back end" not in first.stderr.readline():
        assert first.poll() is None
    assert "is being written by another run" in refusal(f"{command} --tables tables.h5 --force")
    assert Path(lock).exists()
    first.kill()
    first.communicate()
    osem(f"{command} --tables tables.h5")
    assert not Path(lock).exists()


def test_racing_runs_leave_one_whole_image() -> None:
    save_slow_problem(40)
    runs = [start(f"recon scan.h5 {SLOW} --memory-limit 200K -o image.h5") for _ in range(4)]
    assert sorted((run.communicate(), run.returncode)[1] for run in runs) == [0, 2, 2, 2]
    osem(f"recon scan.h5 {SLOW} -o alone.h5")
    assert np.array_equal(load("image.h5"), load("alone.h5"))
    assert not hidden_files()


@pytest.mark.usefixtures("tables", "scan")
@pytest.mark.parametrize("steps_taken", [1, 2, 3])
def test_a_header_and_data_that_a_killed_run_was_replacing_come_back(steps_taken: int) -> None:
    command = "recon scan.h5 --tables tables.h5 -o image.hv"
    osem(command)
    before = folder_contents()
    for name in ["image.hv", "image.v"][:steps_taken]:
        os.rename(name, f".{name}.osem-old")
    if steps_taken == 3:
        Path("image.v").write_text("new data")
    assert "already exists" in osem(command, status=2).stderr
    assert folder_contents() == before


@pytest.mark.parametrize("name", ["scan.h5", "tables.h5"])
def test_an_input_that_is_rewritten_in_place_fails_the_run_and_spoils_no_later_one(name: str) -> None:
    save_slow_problem(512)
    command = "recon scan.h5 --tables tables.h5 --subsets 5 --iterations 100 --threads 1 --backend cpu"
    original, times = Path(name).read_bytes(), os.stat(name)
    process = start(f"{command} -o image.h5")
    wait_until(lambda: stored_pieces("image.h5") >= 1, process)
    process.send_signal(signal.SIGSTOP)
    with open(name, "r+b") as file:
        file.seek(-400, os.SEEK_END)
        file.write(np.full(100, 7, np.float32).tobytes())
    os.utime(name, ns=(times.st_atime_ns, times.st_mtime_ns))
    process.send_signal(signal.SIGCONT)
    assert f"{name}: changed during the run" in process.communicate()[1]
    assert process.returncode == 1
    assert not Path("image.h5").exists()
    Path(name).write_bytes(original)
    assert "resuming" in osem(f"{command} -o image.h5").stderr
    osem(f"{command} -o whole.h5")
    assert Path("image.h5").read_bytes() == Path("whole.h5").read_bytes()


def test_a_run_whose_lock_did_not_hold_publishes_no_other_runs_pieces() -> None:
    """Without the lock's file, the second run gets a lock of its own, as it would on another host."""
    save_slow_problem(512)
    first = start(f"recon scan.h5 {SLOW} --backend cpu -o image.h5")
    wait_until(lambda: stored_pieces("image.h5") >= 1, first)
    first.send_signal(signal.SIGSTOP)
    os.remove(".image.h5.osem-lock")
    journal = Path(".image.h5.osem-journal")
    with open(journal):  # Its inode is then not used again.
        earlier = journal.stat().st_ino
        second = start(f"recon scan.h5 {ENDLESS} -o image.h5")
        wait_until(lambda: [e for e in os.scandir() if e.name == journal.name and e.inode() != earlier], second)
    second.kill()
    second.communicate()
    first.send_signal(signal.SIGCONT)
    assert "another run is writing it too" in first.communicate()[1]
    assert first.returncode == 1
    assert not Path("image.h5").exists()


def test_a_batch_with_closed_standard_streams_logs_into_none_of_its_files() -> None:
    save_slow_problem(200)
    command = "batch scan.h5 --tables tables.h5 -v --output-dir"
    osem(command, "open")
    osem(command, "closed", preexec_fn=lambda: os.closerange(0, 3))
    assert images("closed") == images("open")
    assert statuses("closed/results.csv") == ["done"]
