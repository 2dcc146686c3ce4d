#!/usr/bin/env python3
"""Says how far `habakkuk check --measure` can be trusted on this host. It counts the verdicts on five kernels that
have not changed, that do 5% more work, and that have not changed but share every core with a busy loop."""

import argparse
import collections
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PROGRAM = os.environ.get("HABAKKUK", str(Path(__file__).resolve().parent.parent / "build/bin/habakkuk"))
BODIES = {
    "triad": "a[i] = b[i] + 0.5 * c[i]",
    "stencil": "a[i] = 0.25 * (b[i - 1] + b[i + 1]) + 0.5 * b[i]",
    "divide": "a[i] = b[i] / (c[i] + 1)",
    "recurrence": "a[i] = 0.5 * a[i - 1] + b[i]",
    "libm": "a[i] = exp(-b[i])",
}


def source(passes: int) -> str:
    return "#include <math.h>\n" + "".join(
        f"void {name}(long n, double *restrict a, const double *b, const double *c)\n{{\n"
        f"    for (int pass = 0; pass < {passes}; pass++) {{\n        for (long i = 1; i < n - 1; i++)\n"
        f'            {body};\n        __asm__ volatile("" ::: "memory");\n    }}\n}}\n'
        for name, body in BODIES.items()
    )


def count(title: str, folder: Path, passes: int, trials: int) -> None:
    (folder / "k.c").write_text(source(passes))
    verdicts: collections.Counter[str] = collections.Counter()
    longest = 0.0
    for trial in range(trials):
        words = ["check", "k.c", "--against", "HEAD", "--measure", "--function", list(BODIES)[trial % len(BODIES)]]
        started = time.monotonic()
        done = subprocess.run([PROGRAM, *words, "--json"], cwd=folder, capture_output=True, text=True, check=False)
        longest = max(longest, time.monotonic() - started)
        if not done.stdout:
            sys.exit(done.stderr)
        verdicts.update(each["verdict"] for each in json.loads(done.stdout)["findings"] if each["layer"] == "measured")
    tally = ", ".join(f"{number} {verdict}" for verdict, number in verdicts.most_common())
    print(f"{title}: {tally} of {trials}; the longest took {longest:.1f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200, help="of unchanged code; the others get fewer")
    trials = parser.parse_args().trials
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "k.c").write_text(source(20))
        author = ["-c", "user.name=trial", "-c", "user.email=trial@example.org"]
        for words in [["init", "-q"], ["add", "k.c"], [*author, "commit", "-qm", "Kernels"]]:
            subprocess.run(["git", *words], cwd=folder, check=True)
        count("Unchanged", folder, 20, trials)
        count("5% more work", folder, 21, max(trials // 2, 1))
        neighbours = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in os.sched_getaffinity(0)]
        try:
            count("Unchanged, on busy cores", folder, 20, max(trials // 20, 1))
        finally:
            for neighbour in neighbours:
                neighbour.kill()


if __name__ == "__main__":
    main()
