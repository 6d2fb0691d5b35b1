"""Runs that are watched or disturbed while they work, and a problem that takes long enough for that."""

import csv
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from support import BINS, PROGRAM, VIEWS, random_tables, save

SLOW = "--tables tables.h5 --subsets 5 --iterations 300 --threads 1"


def save_stack(path: str, slices: int, seed: int = 0) -> None:
    save(path, {"projections": np.random.default_rng(seed).poisson(30, (slices, VIEWS, BINS)).astype(np.float32)})


def save_slow_problem(slices: int) -> None:
    save("tables.h5", random_tables(16, 16))
    save_stack("scan.h5", slices)


def start(words: str, launcher: tuple[str, ...] = (), **options: Any) -> "subprocess.Popen[str]":
    command = [*launcher, str(PROGRAM), *words.split()]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def wait_until(condition: Callable[[], object], process: "subprocess.Popen[str]") -> None:
    while not condition():
        assert process.poll() is None, f"it ended first: {process.communicate()}"
        time.sleep(0.001)


def peak_mb(words: str) -> float:
    """A child's peak starts at its parent's, so a small interpreter is the parent."""
    probe = "import resource as r,subprocess as s,sys;s.run(sys.argv[1:],check=True);print(r.getrusage(-1).ru_maxrss)"
    return int(subprocess.check_output([sys.executable, "-S", "-c", probe, PROGRAM, *words.split()])) / 1024


def stored_pieces(output: str) -> int:
    journal = Path(f".{output}.osem-journal")
    return max(0, len(journal.read_text().splitlines()) - 2) if journal.exists() else 0


def hidden_files(folder: str = ".") -> list[str]:
    return sorted(path.name for path in Path(folder).glob(".*"))


def results(path: str = "out/results.csv") -> list[dict[str, str]]:
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def statuses(path: str = "out/results.csv") -> list[str]:
    return [row["status"] for row in results(path)]
