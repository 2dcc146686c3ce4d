#!/usr/bin/env python3
"""Times each kernel of kernels/advice/ before and after its advice is taken, and compares the gain with the one
predicted. Run `habakkuk machine` first, and both on a quiet machine. Arguments pick files, as `fusion.f90` does."""

import sys

from accuracy import ROOT, habakkuk

SIMD = "--cflags=-O3 -march=native -fopenmp-simd"
# A file is named for its kind of advice. Each has its sizes, and any options for the compiler.
PAIRS: dict[str, tuple[list[str], list[str]]] = {
    "division.c": (["n=8000"], []),
    "division.f90": (["n=8000"], []),
    "power.f90": (["n=8000"], []),
    "hoisting.c": (["n=8000", "steps=20"], []),
    "hoisting.call.c": (["n=8000"], []),
    "precision.c": (["n=8000"], []),
    "reduction.c": (["n=8000"], [SIMD]),
    "restrict.c": (["n=4000"], []),
    "interchange.c": (["n=1000"], []),
    "blocking.c": (["n=1500", "planes=12"], []),
    "blocking.f90": (["n=3000", "m=16"], []),
    "padding.c": ([], []),
    "streaming_stores.c": (["n=15000000"], []),
    "array_of_structs.c": (["n=10000000"], []),
    "direct_addressing.f90": (["n=8000"], []),
    "fusion.f90": (["n=4000"], []),
}


def gains(name: str) -> tuple[float | None, float]:
    """The predicted gain, if the advice is offered, and the measured one."""
    path = ROOT / "kernels/advice" / name
    sizes, options = PAIRS[name]
    settings = [f"--set={size}" for size in sizes]
    result = habakkuk(path, "--function=before", *settings)
    if result["machine"]["note"]:
        sys.exit("error: this host has not been measured; run `habakkuk machine` first")
    offered = (each["speed_up"] for each in result["kernels"][0]["advice"] if each["kind"] == name.split(".")[0])
    timed = habakkuk("bench", path, *settings, *options)["functions"]
    seconds = {function["name"]: function["seconds"]["best"] for function in timed}
    return next(offered, None), seconds["before"] / seconds["after"]


def main() -> None:
    close = slower = 0
    names = sys.argv[1:] or list(PAIRS)
    print(f"{'Kernel':24} {'Predicted':>9} {'Measured':>9} {'Against it':>10}")
    for name in names:
        predicted, measured = gains(name)
        verdict = (
            f"{predicted:9.2f} {measured:9.2f} {measured / predicted - 1:+10.0%}"
            if predicted
            else f"{'none':>9} {measured:9.2f}"
        )
        print(f"{name:24} {verdict}", flush=True)
        close += predicted is not None and abs(measured / predicted - 1) <= 0.25
        slower += measured < 1
    print(f"{close} of {len(names)} within 25% of the predicted gain; {slower} slower.")


if __name__ == "__main__":
    main()
