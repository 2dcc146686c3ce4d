#!/usr/bin/env python3
"""Times habakkuk beside `clang -fsyntax-only` on shipped and generated inputs, and on any files or folders named.

Words that start with a dash, such as -IDIR, are passed on for those.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HABAKKUK = [str(ROOT / "build/bin/habakkuk"), "--machine", "ivybridge"]
SOURCES = (".f", ".f90", ".c", ".cc", ".cpp", ".cu", ".cl")
MOST_RUNS, SECONDS_PER_ROW = 41, 4


def once(command: list[str]) -> tuple[float, float]:
    """Wall time in milliseconds, and peak memory in MiB."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        usage = os.wait4(child.pid, 0)[2]
        return (time.perf_counter() - start) * 1e3, usage.ru_maxrss / 1024


def row(name: str, path: Path, *options: str) -> None:
    commands = [[*HABAKKUK, str(path), *options]]
    if path.suffix in (".c", ".cpp"):
        commands.append(["clang-22", "-fsyntax-only", str(path)])
    runs: list[list[tuple[float, float]]] = []
    deadline = time.monotonic() + SECONDS_PER_ROW
    while len(runs) < 3 or (len(runs) < MOST_RUNS and time.monotonic() < deadline):
        runs.append([once(command) for command in commands])
    ours, *peer = (statistics.median(run[i][0] for run in runs) for i in range(len(commands)))
    beside = f"{peer[0]:.1f} | {ours / peer[0]:.2f}" if peer else " | "
    print(f"| {name} | {ours:.1f} | {beside} | {runs[-1][0][1]:.0f} |", flush=True)


def tree_row(tree: Path, flags: list[str]) -> None:
    sources = [path for path in tree.rglob("*") if path.suffix.lower() in SOURCES and path.is_file()]
    lines = sum(path.read_bytes().count(b"\n") for path in sources)
    command = [*HABAKKUK, str(tree), *flags]
    alone = min(once(["env", "OMP_NUM_THREADS=1", *command])[0] for _ in range(3)) / 1e3
    together, memory = min(once(command) for _ in range(3))
    figures = f"{lines:,} | {alone:.2f} | {round(lines / alone, -3):,.0f} | {together / 1e3:.2f} | {memory:.0f}"
    print(f"| {tree.name} | {figures} |", flush=True)


def main() -> None:
    print("| Input | ms | clang, ms | Ratio | MiB |\n|---|---|---|---|---|")
    heat = ROOT / "kernels/classic/heat3d.c"
    row("7-point stencil, n = 50", heat, "--set=n=50")
    row("7-point stencil, n = 500,000", heat, "--set=n=500000")
    row("momentum kernel", ROOT / "kernels/nemolite2d/momentum.c")
    row("momentum kernel, `--json`", ROOT / "kernels/nemolite2d/momentum.c", "--json")
    with tempfile.TemporaryDirectory() as folder:
        for operations in (10_000, 100_000):
            body = "".join(f"sum += b[i + {k}] * {k}.5;\n" for k in range(operations // 2))
            path = Path(folder, "long.c")
            loop = f"for (int i = 0; i < n; i++) {{ double sum = 0; {body} a[i] = sum; }}"
            path.write_text(f"void f(int n, double *a, double *b) {{ {loop} }}")
            row(f"a body of {operations:,} operations", path)
    paths = [Path(name) for name in sys.argv[1:] if not name.startswith("-")]
    flags = [flag for flag in sys.argv[1:] if flag.startswith("-")]
    for path in paths:
        if not path.is_dir():
            row(path.name, path, *flags)
    if any(path.is_dir() for path in paths):
        print("\n| Tree | Lines | s, one core | Lines a second | s, all cores | MiB |\n|---|---|---|---|---|---|")
    for path in filter(Path.is_dir, paths):
        tree_row(path, flags)


if __name__ == "__main__":
    main()
