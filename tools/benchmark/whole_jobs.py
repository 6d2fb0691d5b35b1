"""Jobs that have no peer: a batch, a stack within a memory limit, variants of spect128, and a clinic's study."""

import json
import re
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import spect_workload
import study_workload
from osem_runs import Osem, peak_host_mb
from workloads import WORKLOADS, make, read

Figures = Iterator[tuple[str, float]]


def batch(program: Path, backend: str, folder: Path) -> Figures:
    files = make(WORKLOADS["pet168"], program, folder)
    count = 100 if backend == "cuda" else 10
    scans = [folder / f"{index}.h5" for index in range(count)]
    for scan in scans:
        if not scan.exists():
            shutil.copy(files.scan, scan)
    images = folder / "images"

    def command(first: int) -> list[str]:
        shutil.rmtree(images, ignore_errors=True)
        flags = [*files.job[1:], "--backend", backend, "--output-dir", images, "--quiet"]
        return [str(word) for word in (program, "batch", *scans[:first], *flags)]

    for first in (count // 4, count):
        yield f"`peak_host_mb` for {first} scans", peak_host_mb(command(first))
    times = []
    for _ in range(3):
        words = command(count)
        start = time.perf_counter()
        subprocess.run(words, check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - start)
    yield f"ms a scan, file to file, for {count} scans", 1e3 * statistics.median(times) / count
    alone = Osem(program, files.job, folder)
    alone.wall_ms("--backend", backend)
    want = read(alone.output, "image")
    if not all(np.array_equal(read(image, "image"), want) for image in images.glob("*.h5")):
        raise SystemExit("a batch's image differs from that of `osem recon`")


def streamed(program: Path, backend: str, folder: Path) -> Figures:
    osem = Osem(program, make(WORKLOADS["pet168-1090"], program, folder).job, folder)
    images = []
    for name, flags in [
        ("one slice, for the fixed cost", ["--slices", "0:1"]),
        ("no limit", []),
        ("`--memory-limit 256M`", ["--memory-limit", "256M"]),
    ]:
        words = osem.command("recon", "--backend", backend, *flags)
        yield f"{name}: `peak_host_mb`", peak_host_mb(words)
        images.append(read(osem.output, "image"))
        if backend == "cuda":
            yield f"{name}: `process_ms`", osem.wall_ms("--backend", backend, *flags)
            words[words.index("--quiet")] = "--verbose"
            log = subprocess.run(words, check=True, stderr=subprocess.PIPE, text=True).stderr
            yield f"{name}: `peak_device_mb`", float(re.findall(r"peak device memory: (\d+)", log)[0])
    if not np.array_equal(images[1], images[2]):
        raise SystemExit("the memory limit changed the image")


def variants(program: Path, backend: str, folder: Path) -> Figures:
    files = spect_workload.make(program, folder)

    def bench(*flags: object) -> dict[str, float]:
        words = Osem(program, [files.scan, *files.system], folder).command("bench", "--backend", backend, *flags)
        words += ["--repeats", "3" if backend == "cuda" else "1"]
        return dict(json.loads(subprocess.run(words, check=True, stdout=subprocess.PIPE).stdout))

    short = ["--iterations", 4, "--subsets", 8]
    short_ms = bench(*short)["solve_ms"]
    yield "`solve_ms` with a body mask, over that without", bench(*short, "--mask", files.mu)["solve_ms"] / short_ms
    long_ms = bench("--iterations", 100, "--subsets", 8)["solve_ms"]
    yield "an update of 100 x 8, over one of 4 x 8", long_ms / 25 / short_ms
    replicates = 100 if backend == "cuda" else 10
    yield f"`uncertainty_ms` for {replicates} replicates", bench(*short, "--uncertainty", replicates)["uncertainty_ms"]
    prior = ["--prior", "rdp", "--beta", 0.3]
    yield (
        "`scan_ms` for BSREM 40 x 8 with RDP",
        bench("--algorithm", "bsrem", *prior, "--iterations", 40, "--subsets", 8)["scan_ms"],
    )
    found = bench("--algorithm", "map", *prior)
    yield "`scan_ms` for `--algorithm map` with RDP", found["scan_ms"]
    yield "its passes over the data", found["iterations"]


def study(program: Path, backend: str, folder: Path) -> Figures:
    osem = Osem(program, study_workload.make(program, folder), folder)
    pictures = ["--preview", folder / "image.png", "--report", folder / "image.html"]
    for name, flags in (("image.h5", []), ("image.nii.gz", pictures)):
        osem.output = folder / name
        times = [osem.wall_ms("--backend", backend, *flags) for _ in range(5 if backend == "cuda" else 1)]
        yield f"`process_ms` to {name}{' with a preview and a report' * bool(flags)}", statistics.median(times)


JOBS: dict[str, Callable[[Path, str, Path], Figures]] = {
    "pet168-batch": batch,
    "pet168-streamed": streamed,
    "spect128-variants": variants,
    "study": study,
}
