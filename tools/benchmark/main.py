"""Runs osem beside its peers on the same matrix, checks that their images agree, and prints Markdown tables."""

import argparse
import importlib.util
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import ceilings
import scipy_peer
import spect_workload
from osem_runs import Osem, has_gpu
from result import Result, distance
from whole_jobs import JOBS
from workloads import WORKLOADS, Files, Workload, make

NAMES = (*WORKLOADS, *spect_workload.SIDES, *JOBS)
CORES = len(os.sched_getaffinity(0))
DETAILS = ("plan_ms", "solve_ms", "scan_ms", "peak_device_mb", "process_ms", "peak_host_mb")


def gpu_results(workload: Workload, files: Files, osem: Osem) -> Iterator[Result]:
    result = osem.bench("cuda", repeats=9 if workload.side * workload.slices < 50_000 else 3)
    if workload.name == "pet168":
        result.details |= osem.process("cuda", repeats=5)
    yield result
    if workload.name not in ("pet168", "pet168-slice", "pet168-tails", "pet168-noise"):
        return
    if importlib.util.find_spec("torch") is None:
        print("cuSPARSE and cuBLAS are left out: they need PyTorch", file=sys.stderr)
        return
    import gpu_peers

    yield gpu_peers.run_cusparse(files) if workload.rows == "narrow" else gpu_peers.run_cublas(files)


def cpu_results(workload: Workload, files: Files, osem: Osem, only_threads: int | None) -> Iterator[Result]:
    compared = workload.name in ("pet168", "pet168-slice")
    counts = {only_threads} if only_threads else {1, min(2, CORES), CORES} if compared else {CORES}
    for threads in sorted(counts, reverse=True):
        result = osem.bench("cpu", repeats=3 if compared else 1, threads=threads)
        if workload.name == "pet168" and threads == CORES:
            result.details |= osem.process("cpu", repeats=3)
        yield result
    if compared and not only_threads:
        yield scipy_peer.run(files)
        yield osem.reference(workload.slices)


def spect_results(
    files: spect_workload.SpectFiles, osem: Osem, backends: list[str], only_threads: int | None, with_omega: bool
) -> Iterator[Result]:
    if "cuda" in backends:
        yield osem.bench("cuda", repeats=9, timing="scan_ms")
    counts = {only_threads} if only_threads else {min(2, CORES), CORES}
    for threads in sorted(counts, reverse=True) if "cpu" in backends else ():
        result = osem.bench("cpu", repeats=1, threads=threads, timing="scan_ms")
        if threads == CORES:
            result.details |= osem.process("cpu", repeats=1)
        yield result
    if only_threads:
        return
    if importlib.util.find_spec("pytomography") is None:
        print("PyTomography is left out: it is not installed", file=sys.stderr)
    else:
        import pytomography_peer

        yield pytomography_peer.run(files)
    if not with_omega or "cuda" not in backends:
        return
    if not all(map(importlib.util.find_spec, ("omegatomo", "cupy"))):
        print("OMEGA is left out: it needs the packages omegatomo and CuPy", file=sys.stderr)
        return
    import omega_peer

    yield omega_peer.run(files)


def workload_results(
    name: str, program: Path, backends: list[str], threads: int | None, folder: Path
) -> Iterator[Result]:
    files = (
        make(WORKLOADS[name], program, folder)
        if name in WORKLOADS
        else spect_workload.make(program, folder, spect_workload.SIDES[name])
    )
    osem = Osem(program, files.job, folder)
    if isinstance(files, spect_workload.SpectFiles):
        yield from spect_results(files, osem, backends, threads, with_omega=name == "spect128")
        return
    if "cuda" in backends:
        yield from gpu_results(WORKLOADS[name], files, osem)
    if "cpu" in backends:
        yield from cpu_results(WORKLOADS[name], files, osem, threads)


@contextmanager
def workload_folder(name: str, keep: Path | None) -> Iterator[Path]:
    if keep is None:
        with tempfile.TemporaryDirectory(prefix="osem-benchmark-") as folder:
            yield Path(folder)
    else:
        (keep / name).mkdir(parents=True, exist_ok=True)
        yield keep / name


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def print_tables(results: dict[str, list[Result]]) -> None:
    print("| Workload | Program | Settings | ms | Times the first | Distance from the first |")
    print("|---|---|---|--:|--:|--:|")
    for name, runs in results.items():
        for run in runs:
            versus = [figure(run.ms / runs[0].ms), f"{distance(run, runs[0]):.0e}"]
            cells = [name, run.program, run.settings, figure(run.ms), *(["", ""] if run is runs[0] else versus)]
            print(f"| {' | '.join(cells)} |")
    print(f"\n| Workload | Program | {' | '.join(DETAILS)} |\n|---|---|{'--:|' * len(DETAILS)}")
    for name, runs in results.items():
        for run in runs:
            if run is runs[0] or "process_ms" in run.details:
                cells = [figure(run.details[key]) if key in run.details else "" for key in DETAILS]
                print(f"| {name} | {run.program} | {' | '.join(cells)} |")


def print_ceilings(programs: set[str]) -> None:
    print("\n| Ceiling | Measured |\n|---|--:|")
    for program, measure in (("osem cuda", ceilings.gpu), ("osem cpu", ceilings.cpu)):
        for name, value in measure() if program in programs else ():
            print(f"| {name} | {figure(value)} |")


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/run benchmark", description=__doc__)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=f"of {', '.join(NAMES)}; default: all")
    parser.add_argument("--osem", type=Path, default=Path(__file__).parents[2] / "build/osem", help="the program")
    parser.add_argument("--only", choices=("cuda", "cpu"), help="leave out the other back end and its peers")
    parser.add_argument("--threads", type=int, help="on the CPU, time only this many threads, and no peer")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the workloads there, for the next run")
    arguments = parser.parse_args()
    if unknown := set(arguments.workloads) - set(NAMES):
        parser.error(f"there is no workload {', '.join(sorted(unknown))}; choose from {', '.join(NAMES)}")

    backends = [arguments.only] if arguments.only else ["cuda", "cpu"] if has_gpu(arguments.osem) else ["cpu"]
    results: dict[str, list[Result]] = {}
    job_rows = []
    for name in arguments.workloads or NAMES:
        with workload_folder(name, arguments.keep) as folder:
            if name in JOBS:
                for what, value in JOBS[name](arguments.osem, backends[0], folder):
                    job_rows.append(f"| {name} | osem {backends[0]} | {what} | {figure(value)} |")
                    print(job_rows[-1], file=sys.stderr)
                continue
            for result in workload_results(name, arguments.osem, backends, arguments.threads, folder):
                details = "".join(f", {key} {figure(value)}" for key, value in result.details.items())
                print(f"{name}: {result.program} ({result.settings}): {figure(result.ms)} ms{details}", file=sys.stderr)
                results.setdefault(name, []).append(result)

    if results:
        print_tables(results)
    if job_rows:
        print("\n| Workload | Program | What | Measured |\n|---|---|---|--:|", *job_rows, sep="\n")
    print_ceilings({run.program for runs in results.values() for run in runs})
    apart = [
        f"{run.program} on {name}"
        for name, runs in results.items()
        for run in runs
        if not distance(run, runs[0]) <= run.tolerance
    ]
    if apart:
        print(f"these images differ from the first by too much: {', '.join(apart)}", file=sys.stderr)
    return 1 if apart else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)  # osem has said why.
