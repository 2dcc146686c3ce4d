"""Seeded random nests, patched, compiled and run on two threads, against the same source unpatched.

Every value is an integer, so the order of a reduction cannot matter."""

import os
import random
import shutil
import subprocess
import unittest

from common import FolderTest, analyse

FUNCTIONS = int(os.environ.get("FUNCTIONS", "60"))
FIRST_SEED = int(os.environ.get("FIRST_SEED", "0"))
SCALARS = ["s", "t", "u", "k"]


class Writer:
    """One random function, as lines of C or of Fortran."""

    def __init__(self, seed, is_fortran):
        self.rng, self.is_fortran, self.lines = random.Random(seed), is_fortran, []

    def element(self, name, *subscripts):
        return (
            f"{name}({', '.join(subscripts)})"
            if self.is_fortran
            else name + "".join(f"[{s}]" for s in subscripts[::-1])
        )

    def subscript(self, counter):
        return self.rng.choice([counter] * 12 + [f"{counter} + 1", f"{counter} - 1", "3"])

    def place(self, counters):
        rng = self.rng
        if len(counters) == 2 and rng.random() < 0.8:
            return self.element(rng.choice("ab"), self.subscript("j"), self.subscript("i"))
        if rng.random() < 0.15:
            return self.element("w", counters[-1])
        return self.element(rng.choice("xyz"), self.subscript("i"))

    def value(self, counters, known):
        terms = [self.place(counters), self.rng.choice([*counters, *known, *known, self.place(counters)])]
        total = f"{terms[0]} + 3 * {terms[1]} + 1"
        return f"mod({total}, 97)" if self.is_fortran else f"({total}) % 97"

    def assign(self, target, value, condition=None):
        self.lines.append(
            f"{f'if ({condition}) ' if condition else ''}{target} = {value}{'' if self.is_fortran else ';'}"
        )

    def statement(self, counters, known):
        rng, kind = self.rng, self.rng.random()
        condition = f"{self.place(counters)} > 40" if rng.random() < 0.2 else None
        value, scalar = self.value(counters, known), rng.choice(SCALARS[:3])
        if kind < 0.5:
            self.assign(self.place(counters), value, condition)
        elif kind < 0.72:
            self.assign(scalar, value, condition)
            known.append(scalar)
        elif kind < 0.84:
            self.assign("s", f"s + {value}", condition)
        elif kind < 0.9:
            self.assign("u", value, f"{value} > u")
        elif kind < 0.96:
            self.assign("k", rng.choice(["k + 2", "k + n"]), condition)
            known.append("k")
        else:
            self.assign(self.element("w", f"1 + {value}"), self.element("w", f"1 + {value}") + " + 1")

    def loop(self, counters, known):
        rng, counter = self.rng, counters[-1]
        last = rng.choice(["n"] * 5 + ["m", "i" if counter == "j" else "n - 1"])
        first, step = rng.choice([("1", 1)] * 4 + [("2", 1), ("1", 2), (last, -1)])
        last = last if step > 0 else "1"
        self.lines.append(
            f"do {counter} = {first}, {last}, {step}"
            if self.is_fortran
            else f"for ({counter} = {first}; {counter} {'<=' if step > 0 else '>='} {last}; {counter} += {step}) {{"
        )
        for _ in range(rng.randint(1, 3)):
            if counter == "i" and rng.random() < 0.4:
                self.loop(["i", "j"], known)
            else:
                self.statement(counters, known)
        self.lines.append("end do" if self.is_fortran else "}")

    def body(self):
        for name in [*SCALARS, "i", "j"]:
            self.assign(name, "5")
        for _ in range(self.rng.randint(1, 4)):
            self.loop(["i"], [self.rng.choice(SCALARS)] if self.rng.random() < 0.2 else [])
        kept = [name for name in [*SCALARS, "i", "j", self.element("w", "2")] if self.rng.random() < 0.3]
        self.assign(self.element("x", "0"), " + ".join(["s", *kept]))
        return "\n".join(self.lines)


def c_program(seeds):
    functions = "".join(
        f"void f{seed}(int n, int m)\n{{\nint i, j, s, t, u, k, w[101] = {{0}};\n{Writer(seed, False).body()}\n}}\n"
        for seed in seeds
    )
    calls = "".join(f"fill(); f{seed}(98, 0); show({seed});\n" for seed in seeds)
    return f"""#include <stdio.h>
int a[101][101], b[101][101], x[101], y[101], z[101];
{functions}
static void fill(void)
{{ for (int p = 0; p < 10201; p++)
  a[p / 101][p % 101] = x[p % 101] = p % 89, b[p / 101][p % 101] = y[p % 101] = z[p % 101] = p % 83; }}
static void show(int seed)
{{ unsigned h = 0; for (int p = 0; p < 10201; p++)
  h = 31 * h + a[p / 101][p % 101] + 7 * b[p / 101][p % 101]
    + 11 * x[p % 101] + 13 * y[p % 101] + 17 * z[p % 101];
printf("%d %u\\n", seed, h); }}
int main(void) {{ {calls} }}
"""


def fortran_program(seeds):
    functions = "".join(
        f"subroutine f{seed}(n, m)\ninteger :: n, m, i, j, s, t, u, k, w(0:100)\nw = 0\n"
        f"{Writer(seed, True).body()}\nend subroutine\n"
        for seed in seeds
    )
    calls = "".join(f"call fill; call f{seed}(98, 0); call show({seed})\n" for seed in seeds)
    return f"""module nests
integer :: a(0:100, 0:100), b(0:100, 0:100), x(0:100), y(0:100), z(0:100)
contains
{functions}
subroutine fill
integer :: p
a = reshape([(mod(p, 89), p = 1, size(a))], shape(a)); b = mod(a * a, 83); x = a(:, 1); y = b(:, 2); z = b(:, 3)
end subroutine
subroutine show(seed)
integer :: seed, p, q
print *, seed, sum([((int(a(p, q) + 7 * b(p, q), 8) * (p + 3 * q + 1), p = 0, 100), q = 0, 100)]), x, y, z
end subroutine
end module
use nests
{calls}
end
"""


class RandomNests(FolderTest):
    def output(self, compiler, name, *flags):
        subprocess.run([compiler, "-w", *flags, name, "-o", "program"], cwd=self.folder, check=True)
        threads = {**os.environ, "OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"}
        return subprocess.run(
            ["./program"], cwd=self.folder, env=threads, capture_output=True, check=True
        ).stdout.splitlines()

    def compare(self, compiler, name, program, model):
        source = self.write(name, program(range(FIRST_SEED, FIRST_SEED + FUNCTIONS)))
        expected = self.output(compiler, name)
        result = analyse(source, "--directives", model, "-o", self.folder / "p.patch")
        subprocess.run(["git", "apply", "p.patch"], cwd=self.folder, check=True)
        found = self.output(compiler, name, f"-f{model}")
        self.assertEqual([ours.split()[0] for ours, theirs in zip(found, expected, strict=True) if ours != theirs], [])
        given = [loop for loop in result["directives"] if loop["directive"]]
        self.assertGreater(len(given), FUNCTIONS / 4)
        self.assertNotIn("races", analyse(source))
        return given

    def compare_openmp(self, compiler, name, program):
        given = self.compare(compiler, name, program, "openmp")
        clauses = {clause["name"] for loop in given for clause in loop["clauses"]}
        self.assertLessEqual({"private", "lastprivate", "reduction"}, clauses)
        self.assertTrue(any(loop["region_line"] for loop in given))

    def test_c(self):
        self.compare_openmp("cc", "nests.c", c_program)

    def test_c_with_openacc(self):
        self.compare("cc", "nests.c", c_program, "openacc")

    @unittest.skipUnless(shutil.which("gfortran"), "needs gfortran")
    def test_fortran(self):
        self.compare_openmp("gfortran", "nests.f90", fortran_program)

    @unittest.skipUnless(shutil.which("gfortran"), "needs gfortran")
    def test_fortran_with_openacc(self):
        self.compare("gfortran", "nests.f90", fortran_program, "openacc")
