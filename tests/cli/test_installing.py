"""What `cmake --install` gives, shell completion and --version."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support import PROGRAM, ROOT, SANITIZED, Arrays, assert_close, interleaved, load, osem, refusal, solve

# What has been typed, and some of what is offered for its last word. The folder holds scan.h5.
COMPLETIONS = [
    ("osem back", {"backproject"}),
    ("osem recon --scatter-f", {"--scatter-factor"}),
    ("osem recon --algorithm ", {"osem", "osl", "bsrem"}),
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
    assert ":(osem osl bsrem)'" in script
    assert "bash, zsh or fish" in refusal("completion csh")


def test_the_manuals_program_builds_on_the_installed_library(tables: Arrays, scan: Arrays) -> None:
    if SANITIZED or not (PROGRAM.parent / "cmake_install.cmake").exists():
        pytest.skip("the program is not from an ordinary build folder")
    prefix = Path("some prefix").resolve()
    run("cmake", "--install", PROGRAM.parent, "--prefix", prefix)
    assert run(prefix / "bin/osem", "--version") == osem("--version").stdout
    assert (prefix / "share/zsh/site-functions/_osem").read_text() == osem("completion zsh").stdout
    headers = prefix / "include/osem"
    for header in headers.rglob("*.hpp"):
        assert all((headers / name).exists() for name in re.findall(r'#include "(.*)"', header.read_text())), header

    manual = (ROOT / "docs/installing.md").read_text()
    for name, language in [("main.cpp", "cpp"), ("CMakeLists.txt", "cmake")]:
        Path(name).write_text(manual.split(f"```{language}\n")[1].split("```")[0])
    run("cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", "build")
    run("build/example")
    assert_close(load("image.h5"), solve(tables, scan, interleaved(6)))
