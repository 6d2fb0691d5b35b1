"""What `cmake --install` gives, the manual's C++ examples, shell completion and --version."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import nibabel
import numpy as np
import pytest
from support import PROGRAM, ROOT, SANITIZED, Arrays, assert_close, interleaved, load, osem, refusal, solve
from test_manual import PAGES, save_study

# What has been typed, and some of what is offered for its last word. The folder holds scan.h5.
COMPLETIONS = [
    ("osem back", {"backproject"}),
    ("osem recon --scatter-f", {"--scatter-factor"}),
    ("osem recon --algorithm ", {"osem", "osl", "bsrem", "map"}),
    ("osem recon --backend ", {"auto", "cuda", "cpu", "reference"}),
    ("osem recon --collimator ge-megp-", {"ge-megp-870"}),
    ("osem recon --scatter ", {"auto", "none", "tew", "dew", "scan.h5"}),
    ("osem recon --force sc", {"scan.h5"}),
    ("osem recon --iterations ", set()),
    ("osem completion ", {"bash", "zsh", "fish"}),
]


def run(*command: object) -> str:
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_version_names_the_back_ends_and_the_options(why_no_cuda: str | None) -> None:
    shown = osem("--version").stdout
    assert re.match(r"osem \d+\.\d+\.\d+\nback ends: cpu, reference.*\nDICOM: (yes|no)\nMPI: (yes|no)\n", shown)
    assert ("cuda" in shown) == ("built without CUDA" not in (why_no_cuda or ""))


@pytest.mark.usefixtures("scan")
@pytest.mark.parametrize("shell", ["bash", "fish"])
def test_a_shell_completes_commands_flags_choices_and_files(shell: str) -> None:
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    Path(".script").write_text(osem("completion", shell).stdout)
    for line, want in COMPLETIONS:
        words = line.split(" ")
        ask = {
            "bash": f"COMP_WORDS=({line}''); COMP_CWORD={len(words) - 1}; _osem; printf '%s\\n' \"${{COMPREPLY[@]}}\"",
            "fish": f"complete -C '{line}'",
        }
        offered = {row.split("\t")[0] for row in run(shell, "-c", f"source .script; {ask[shell]}").splitlines()}
        assert offered - {"", ".script"} == want, line


def test_zsh_gets_every_flag_with_its_choices() -> None:
    script = osem("completion zsh").stdout
    assert all(flag in script for flag in re.findall(r"--[a-z-]+", osem("recon --help").stdout))
    assert ":(osem osl bsrem map)'" in script
    assert "bash, zsh or fish" in refusal("completion csh")


CUDA_12_0 = "50 70 75 80 86 87 89 90"
CUDA_12_8 = CUDA_12_0 + " 100 101 120"


@pytest.mark.parametrize(
    ("smi", "known", "added", "notice"),
    [
        ("echo 8.6", CUDA_12_0, "86-real;", ""),
        ("echo 12.0; echo 8.9; echo 12.0; echo 9.0", CUDA_12_8, "89-real;120-real;", ""),
        ("echo 12.1", CUDA_12_8, "120-real;", ""),
        ("echo 12.0", CUDA_12_0, "", "too old for the GPU of compute capability 12.0"),
        ("echo 7.0", CUDA_12_0, "", "7.0 is too old"),
        ("echo 'NVML library version: 8.6'; exit 18", CUDA_12_0, "", ""),
        (None, CUDA_12_0, "", ""),
    ],
)
def test_the_machines_gpus_get_machine_code(smi: str | None, known: str, added: str, notice: str) -> None:
    for name, script in (("nvidia-smi", smi), ("nvcc", f"printf 'sm_%s\\n' {known}")):
        if script:
            Path(name).write_text(f"#!/bin/sh\n{script}\n")
            Path(name).chmod(0o755)
    Path("ask.cmake").write_text(
        f'include("{ROOT}/cmake/gpu_architectures.cmake")\n'
        "foreach(local OFF ON)\n"
        "  osem_gpu_architectures(chosen nvcc ${local})\n"
        '  message(STATUS "${chosen}")\n'
        "endforeach()\n"
    )
    if not (cmake := shutil.which("cmake")):
        pytest.skip("CMake is not installed")
    only_mocks = os.environ | {"PATH": str(Path.cwd())}
    result = subprocess.run([cmake, "-P", "ask.cmake"], capture_output=True, text=True, env=only_mocks, check=True)
    assert result.stdout == f"-- 75-real;80-real;90\n-- 75-real;80-real;{added}90\n"
    assert notice in result.stderr if notice else not result.stderr


def examples_in(language: str) -> list[str]:
    fenced = re.compile(f"^```{language}\n(.*?)^```", re.MULTILINE | re.DOTALL)
    return [code for page in PAGES for code in fenced.findall(page.read_text())]


def test_the_manuals_programs_build_and_run_on_the_installed_library(tables: Arrays, scan: Arrays) -> None:
    if SANITIZED or not (PROGRAM.parent / "cmake_install.cmake").exists():
        pytest.skip("the program is not from an ordinary build folder")
    prefix = Path("some prefix").resolve()
    run("cmake", "--install", PROGRAM.parent, "--prefix", prefix)
    assert run(prefix / "bin/osem", "--version") == osem("--version").stdout
    assert (prefix / "share/zsh/site-functions/_osem").read_text() == osem("completion zsh").stdout
    headers = prefix / "include/osem"
    for header in headers.rglob("*.hpp"):
        assert all((headers / name).exists() for name in re.findall(r'#include "(.*)"', header.read_text())), header
    for name in re.findall(r"`([\w/]+\.hpp)`", (ROOT / "docs/cpp.md").read_text()):
        assert (headers / name).exists(), name

    # The manual's project builds its first example, and gains a target for each of the others.
    (project,), (first, *others) = examples_in("cmake"), examples_in("cpp")
    Path("main.cpp").write_text(first)
    target = project[project.index("add_executable") :]
    for number, code in enumerate(others, 1):
        Path(f"example{number}.cpp").write_text(code)
        project += re.sub(r"\b(example|main)\b", f"example{number}", target)
    Path("CMakeLists.txt").write_text(project)
    run("cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", "build")

    save_study()
    programs = ["example", *(f"example{number + 1}" for number in range(len(others)))]
    printed = [run(f"build/{program}") for program in programs]
    osem("recon bed1.dcm --ct ct --calibration 6.2 -o command.nii.gz")
    got, want = (nibabel.Nifti1Image.from_filename(name) for name in ("image.nii.gz", "command.nii.gz"))
    assert want.get_fdata().max() > 0
    assert np.array_equal(got.get_fdata(), want.get_fdata())
    assert np.array_equal(got.affine, want.affine)
    assert "Bq/ml" in osem("info image.nii.gz").stdout
    assert_close(load("image.h5"), solve(tables, scan, interleaved(6)))
    assert "3 5\n" in printed
