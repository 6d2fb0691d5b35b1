"""The commands beside `recon`, the help, and the manual's examples."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import (
    RECON,
    ROOT,
    Arrays,
    assert_close,
    interleaved,
    load,
    matrix,
    osem,
    refusal,
    save,
    solve,
)

COMMANDS = [
    "recon",
    "batch",
    "validate",
    "project",
    "backproject",
    "tables",
    "import",
    "info",
    "convert",
    "compare",
    "phantom",
    "demo",
    "bench",
]


def test_project_and_backproject_apply_the_matrix_to_every_view(tables: Arrays, backend: str) -> None:
    rng = np.random.default_rng(4)
    x, y, factors = rng.normal(size=(3, 5, 7)), rng.normal(size=(3, 10, 13)), rng.uniform(1, 2, (3, 10, 13))
    save("tables.h5", tables | {"subsets": np.array([[0, 1]])})
    save("x.h5", {"image": x})
    save("y.h5", {"projections": y, "slice_normalization": factors})
    osem(f"project x.h5 --tables tables.h5 --like y.h5 -o ax.h5 --backend {backend}")
    osem(f"backproject y.h5 --tables tables.h5 -o ay.h5 --backend {backend}")
    assert_close(load("ax.h5", "projections"), np.einsum("pdv,zv->zpd", matrix(tables), x.reshape(3, -1)) / factors)
    assert_close(load("ay.h5"), np.einsum("pdv,zpd->zv", matrix(tables), y / factors).reshape(x.shape))


def test_backproject_refuses_a_negative_slice_normalization(tables: Arrays, scan: Arrays) -> None:
    save("scan.h5", scan | {"slice_normalization": -scan["projections"]})
    assert "/slice_normalization[0, 0, 0]" in refusal("backproject scan.h5 --tables tables.h5 -o back.h5")


@pytest.mark.usefixtures("tables")
def test_noise_is_poisson_and_follows_its_seed() -> None:
    osem("phantom --size 7x5 --slices 40 -o phantom.h5")
    for name, flags in [("mean", ""), ("a", "--noise 1"), ("b", "--noise 1"), ("c", "--noise 2")]:
        osem(f"project phantom.h5 --tables tables.h5 -o {name}.h5 {flags}")
    mean, a, b, c = (load(f"{name}.h5", "projections") for name in ("mean", "a", "b", "c"))
    assert np.array_equal(a, b.round())
    assert not np.array_equal(a, c)
    assert ((a - mean) ** 2).sum() == pytest.approx(mean.sum(), rel=0.1)


def test_compare_reports_the_worst_slice_and_judges_it() -> None:
    want = np.ones((4, 2, 2))
    save("want.h5", {"image": want})
    save("got.h5", {"image": want * np.array([1, 1.5, 1, 1])[:, None, None]})
    assert [float(line.split()[-1]) for line in osem("compare got.h5 want.h5").stdout.splitlines()] == [0.5, 0.25, 0.5]
    osem("compare got.h5 want.h5 --tolerance 0.5")
    osem("compare got.h5 want.h5 --tolerance 0.4", status=1)
    save("got.h5", {"image": want * np.nan})
    osem("compare got.h5 want.h5 --tolerance 9", status=1)
    save("got.h5", {"projections": want})
    assert "is a scan" in refusal("compare got.h5 want.h5")


def test_info_describes_tables_and_scan(tables: Arrays, scan: Arrays) -> None:
    save("both.h5", tables | scan)
    shown = osem("info both.h5").stdout
    assert "10 views, 13 bins, 7x5 voxels" in shown
    assert re.search(r"dead bins +1\n", shown)
    assert f"{scan['projections'].sum():.0f} in all" in shown


@pytest.mark.usefixtures("tables", "scan")
def test_validate_passes_a_fast_back_end_and_fails_past_the_tolerance(backend: str) -> None:
    command = f"validate scan.h5 --tables tables.h5 --backend {backend}"
    shown = osem(command).stdout
    assert "3 of 3 slices" in shown
    errors = [float(error) for error in re.findall(r"(\S+) +pass", shown)]
    assert len(errors) == 4
    assert 0 < max(errors) <= 1e-4
    shown = osem(command, "--sample", 1, "--tolerance", 0, status=1).stdout
    assert "1 of 3 slices" in shown
    assert "FAIL" in shown


def test_bench_prints_one_json_object_and_saves_the_image(tables: Arrays, scan: Arrays, backend: str) -> None:
    report = json.loads(osem(f"bench scan.h5 --tables tables.h5 --repeats 2 -o image.h5 --backend {backend}").stdout)
    assert report["backend"] == backend
    assert min(report["plan_ms"], report["solve_ms"], report["scan_ms"]) > 0
    assert (report["peak_device_mb"] > 0) == (backend == "cuda")
    assert report["sizes"].items() >= {"slices": 3, "views": 10, "bins": 13, "ny": 5, "nx": 7}.items()
    assert_close(load("image.h5"), solve(tables, scan, interleaved(1)))


def test_the_demo_recovers_its_phantom_and_runs_twice(backend: str) -> None:
    for folder in ("osem-demo", "osem-demo-2"):
        assert f"{folder}/image.png" in osem("demo --backend", backend).stdout
        assert Path(folder, "image.png").read_bytes().startswith(b"\x89PNG")
    image, phantom = load("osem-demo/image.h5"), load("osem-demo/phantom.h5")
    assert np.corrcoef(image.ravel(), phantom.ravel())[0, 1] > 0.95


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example_and_the_manual_has_every_flag(command: str) -> None:
    shown = osem(command, "--help").stdout
    assert f"Example:\n  osem {command}" in shown
    manual = "".join(
        (ROOT / "docs" / page).read_text() for page in ("commands.md", "batches.md", "config.md", "files.md")
    )
    assert set(re.findall(r"--[a-z-]+", shown)) <= set(re.findall(r"--[a-z-]+", manual))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("reconstruct scan.h5", "'reconstruct' is not a command"),
        ("recon scan.h5", "--output is required"),
        (f"{RECON} --iteration 3", "does not take '--iteration'"),
        (f"{RECON} --iterations 0", "--iterations is '0'"),
        (f"{RECON} --subsets 2.5", "--subsets is '2.5'"),
        (f"{RECON} --slices 3", "A:B"),
        (f"{RECON} --size 4x", "NXxNY"),
        (f"{RECON} --voxel-size nan", "--voxel-size is 'nan'"),
        (f"{RECON} --psf 1.5", "SIGMA0_MM,SLOPE"),
        (f"{RECON} --backend gpu", "auto, cuda, cpu or reference"),
        (f"{RECON} --preview image.jpg", ".png"),
    ],
)
def test_bad_usage_names_the_word_at_fault(words: str, cause: str) -> None:
    assert cause in refusal(words)


def test_the_manuals_python_writes_tables_that_reconstruct_a_phantom() -> None:
    script = (ROOT / "docs/files.md").read_text().split("```python\n")[1].split("```")[0]
    subprocess.run([sys.executable, "-c", script], check=True)
    osem("phantom --slices 1 -o phantom.h5")
    osem("project phantom.h5 --tables tables.h5 -o scan.h5")
    osem(RECON, "--iterations", 10)
    assert np.corrcoef(load("image.h5").ravel(), load("phantom.h5").ravel())[0, 1] > 0.95
