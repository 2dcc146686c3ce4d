#!/usr/bin/env python3
"""Redoes the study of Porter et al. on this host: the mini-apps' rate after each transformation, their scaling with
threads, and a roofline with their kernels. Run `habakkuk machine` first, and both on a quiet machine."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

BUILD = Path(__file__).resolve().parent.parent / "build"
PROGRAM = BUILD / "bin/habakkuk"
STAGES = {
    "nemolite2d": ["vanilla", "bounds", "inline-momentum", "simd-momentum", "inline", "tiled", "fastest"],
    "shallow": ["vanilla", "bounds", "inline", "simd", "fused", "fastest"],
}
THREADED = {
    "nemolite2d": [f"openmp-{form}" for form in ["loops", "barriers", "region", "dynamic", "taskloop"]] + ["fastest"],
    "shallow": ["openmp-loops", "fastest"],
}
UNFUSED = {"nemolite2d": "inline", "shallow": "simd"}
LEAST_STEPS = 40  # the first also works out what is hoisted


def output(*words: object, threads: int = 1) -> str:
    settings = os.environ | {"OMP_NUM_THREADS": str(threads), "OMP_PROC_BIND": "close"}
    done = subprocess.run(list(map(str, words)), stdout=subprocess.PIPE, text=True, env=settings, check=False)
    if done.returncode != 0:
        sys.exit(done.returncode)
    return done.stdout


def command(app: str, recipe: str, size: int, steps: int) -> list[object]:
    return [BUILD / "bin" / app, "--recipe", recipe, "--size", size, "--steps", steps, "--json"]


def rate(app: str, recipe: str, size: int, seconds: float, threads: int = 1) -> float:
    """The best of three runs of about that length."""

    def timed(steps: int) -> dict[str, Any]:
        return dict(json.loads(output(*command(app, recipe, size, steps), threads=threads)))

    steps = 4
    while (taken := timed(steps)["seconds"]) < seconds / 4:
        steps *= 4
    return max(float(timed(max(int(steps * seconds / taken), LEAST_STEPS))["mpoints_per_second"]) for _ in range(3))


def print_stages(sizes: list[int], seconds: float) -> None:
    print(f"{'Million points a second, one thread':36}" + "".join(f"{f'{size}^2':>10}" for size in sizes))
    for app, recipes in STAGES.items():
        for recipe in recipes:
            rates = "".join(f"{rate(app, recipe, size, seconds):10.1f}" for size in sizes)
            print(f"{app:12}{recipe:24}{rates}", flush=True)


def print_scaling(sizes: list[int], seconds: float) -> None:
    cores = len(os.sched_getaffinity(0))
    counts = sorted({2**power for power in range(cores.bit_length())} | {cores})
    print(f"\n{'The same, and efficiency, by threads':44}" + "".join(f"{count:14}" for count in counts))
    for app, recipes in THREADED.items():
        for recipe in recipes:
            for size in sizes:
                rates = [rate(app, recipe, size, seconds, count) for count in counts]
                cells = "".join(f"{own:8.1f}{own / rates[0] / n:6.0%}" for own, n in zip(rates, counts, strict=True))
                print(f"{app:12}{recipe:24}{f'{size}^2':8}{cells}", flush=True)


def draw_roofline(size: int, figure: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        results = [Path(folder) / f"{app}.json" for app in UNFUSED]
        for (app, recipe), result in zip(UNFUSED.items(), results, strict=True):
            sizes = ["--set", f"nx={size}", "--set", f"ny={size}"]
            output(PROGRAM, "run", "-p", BUILD, *sizes, "-o", result, "--", *command(app, recipe, size, 200))
        kernels = ["continuity", "momentum_u", "momentum_v", "surface_u", "surface_v", "diagnose", "advance", "smooth"]
        picks = [word for kernel in kernels for word in ["--function", kernel]]
        print("\n" + output(PROGRAM, "report", *results, *picks), end="")
        output(PROGRAM, "report", *results, *picks, "-o", figure)
    print(f"The roofline is in {figure}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[256, 1024], help="the first is that of the roofline")
    parser.add_argument("--seconds", type=float, default=0.5, help="of each run")
    parser.add_argument("-o", "--output", default="study.svg", help="the roofline, as .svg, .png, .pdf or .html")
    arguments = parser.parse_args()
    print_stages(arguments.sizes, arguments.seconds)
    print_scaling(arguments.sizes, arguments.seconds)
    draw_roofline(arguments.sizes[0], arguments.output)


if __name__ == "__main__":
    main()
