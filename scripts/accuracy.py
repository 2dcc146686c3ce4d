#!/usr/bin/env python3
"""Compares the --compiled prediction with the measured time, for the kernels of kernels/accuracy/ with their data
in each level of this host's memory. Run `habakkuk machine` first, and both on a quiet machine. Further arguments
go to `habakkuk bench`, as `--cc clang` does."""

import json
import math
import os
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = os.environ.get("HABAKKUK", str(ROOT / "build/bin/habakkuk"))


def habakkuk(*words: object) -> dict[str, Any]:
    done = subprocess.run([PROGRAM, *map(str, words), "--json"], stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.returncode)
    return dict(json.loads(done.stdout))


def targets(machine: dict[str, Any]) -> dict[str, float]:
    """The bytes of data that lie in each level: well inside a cache, and well beyond the last."""
    *caches, memory = machine["memory"]
    sizes = [cache["size_bytes"] for cache in caches]
    inside = [sizes[0] / 2] + [math.sqrt(near * far) for near, far in zip(sizes, sizes[1:])]
    return dict(zip([level["name"] for level in [*caches, memory]], [*inside, 8 * sizes[-1]]))


def main() -> None:
    errors, shares = [], []
    print(
        f"{'Kernel':14} {'Data in':8} {'n':>11} {'Measured, us':>13} {'Predicted':>11} {'Error':>6} {'Of ceiling':>10}"
    )
    for path in sorted((ROOT / "kernels/accuracy").glob("*.c")):
        result = habakkuk(path, "--set", "n=1000")
        if result["machine"]["note"]:
            sys.exit("error: this host has not been measured; run `habakkuk machine` first")
        for kernel in result["kernels"]:
            for level, size in targets(result["machine"]).items():
                n = round(1000 * (size / kernel["working_set_bytes"]) ** (1 / len(kernel["loops"])))
                words = ["--function", kernel["function"], "--set", f"n={n}", "--seconds", 0.2, *sys.argv[1:]]
                (timed,) = habakkuk("bench", path, "--compiled", *words)["functions"]
                measured, predicted = timed["seconds"]["best"], timed["prediction"]["seconds"]
                errors.append(abs(predicted / measured - 1))
                shares.append(timed["measured"]["share_of_ceiling"])
                print(
                    f"{kernel['function']:14} {level:8} {n:11,} {1e6 * measured:13.2f} {1e6 * predicted:11.2f} "
                    f"{predicted / measured - 1:+6.0%} {shares[-1]:10.0%}",
                    flush=True,
                )
    print(
        f"{len(errors)} cases: median error {statistics.median(errors):.1%}; "
        f"{sum(error <= 0.25 for error in errors)} within 25%; "
        f"{sum(share > 1.03 for share in shares)} beat their ceiling by over 3%, the highest at {max(shares):.0%}."
    )


if __name__ == "__main__":
    main()
