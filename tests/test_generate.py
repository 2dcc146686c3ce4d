"""habakkuk generate: layers against the algorithm as it stands, refusals, and the CMake function."""

import json
import os
import random
import shutil
import subprocess
import unittest
from pathlib import Path

from common import PROGRAM, ROOT, FolderTest, run

BUILD = Path(PROGRAM).resolve().parent.parent
FLAGS = ["-O1", "-fopenmp", "-ffp-contract=off", "-DHABAKKUK_DISABLE", f"-I{BUILD}/include"]
FIELDS = "const HkGrid *grid, double dt, const int *mask, float *s, double *a, double *b, double *c"
ARGUMENTS = "grid->width, dt, mask, s, a, b, c"

# Runs the algorithm and the layer twice on the same data, and counts the elements that differ.
MAIN = """
#include "layer.h"
#include <stdio.h>
int main(void)
{
    HkGrid grid = hk_grid(13, 9, 3);
    HkLayer layer = {0};
    int *mask = HK_FIELD_NEW(&grid, int), wrong = 0;
    long first = hk_grid_first(&grid), end = first + (long)hk_grid_count(&grid);
    float *s[2];
    double *f[2][3];
    for (int side = 0; side < 2; side++) {
        srand(1);
        s[side] = HK_FIELD_NEW(&grid, float);
        for (int n = 0; n < 3; n++) {
            f[side][n] = HK_FIELD_NEW(&grid, double);
            for (long k = first; k < end; k++)
                f[side][n][k] = rand() % 200 / 64.0 - 1.5, s[side][k] = rand() % 50 / 7.0f, mask[k] = rand() % 5 - 2;
        }
    }
    for (int call = 1; call <= 2; call++) {
        step(&grid, 0.3 * call, mask, s[0], f[0][0], f[0][1], f[0][2]);
        const char *fault = step_layer(&layer, &grid, 0.3 * call, mask, s[1], f[1][0], f[1][1], f[1][2]);
        if (fault)
            return puts(fault), 0;
    }
    step_layer_fetch(&layer), step_layer_end(&layer);
    for (long k = first; k < end; k++)
        for (int n = 0; n < 3; n++)
            wrong += f[0][n][k] != f[1][n][k] || s[0][k] != s[1][k];
    printf("%d differ\\n", wrong);
}
"""


def algorithm(bodies, points=None):
    text = "#pragma once\n#include <habakkuk_grid.h>\n"
    calls = ""
    for (name, body), where in zip(bodies.items(), points or "T" * len(bodies), strict=True):
        if body is None:
            calls += f"    hk_field_wrap(grid, {name});\n"
            continue
        text += f"static inline void {name}(int i, int j, int w, {FIELDS.split(', ', 1)[1]})\n"
        text += f"{{\n    int k = j * w + i;\n    {body}\n}}\n"
        calls += f"    HK_INVOKE(grid, HK_{where}_POINTS, {name}, {ARGUMENTS});\n"
    return f"{text}static inline void step({FIELDS})\n{{\n{calls}}}\n"


class RandomKernel:
    def __init__(self, draw):
        self.draw = draw
        self.written = draw.sample("abcs", draw.choice([1, 1, 2]))

    def read(self, field):
        is_near = self.draw.random() < (0.05 if field in self.written else 0.3)
        return f"{field}[k{self.draw.choice([' + 1', ' - 1', ' + w', ' - w + 1']) if is_near else ''}]"

    def integer(self):
        m, n = self.read("mask"), self.read("mask")
        forms = [m, f"({m} * {n} - 1)", f"(({m} + i) % 3)", f"({n} ? 7 / {n} : j)", f"abs({m})", f"({m} >> 1)"]
        return self.draw.choice([*forms, f"({m} < {n} ? {m} : {n})", f"({m} & 1)"])

    def condition(self, depth=1):
        if depth and self.draw.random() < 0.3:
            return f"({self.condition(0)} {self.draw.choice(['&&', '||', '&& !'])} {self.condition(0)})"
        left, right = (self.integer(), "0") if self.draw.random() < 0.6 else (self.real(1), self.real(0))
        return f"({left} {self.draw.choice(['<', '<=', '>', '>=', '==', '!='])} {right})"

    def real(self, depth):
        if depth == 0:
            return self.draw.choice([*map(self.read, "abcs"), "dt", "t", "0.1", "(-2.5f)"])
        x, y = self.real(depth - 1), self.real(self.draw.randrange(depth))
        forms = [f"({x} + {y})", f"({x} - {y})", f"sin({x} * {y})", f"({x} / (2 + fabs({y})))", f"(-{x})"]
        forms += [f"fmax({x}, {y})", f"({x} * {self.integer()})", f"(float){x}", f"sqrt(3.0 + {self.read('mask')})"]
        return self.draw.choice([*forms, f"({self.condition(0)} ? {x} : {y})" if depth > 1 else x])

    def statement(self, depth):
        kind = self.draw.random()
        if depth and kind < 0.4:
            otherwise = f" else {{ {self.block(depth - 1)} }}" if kind < 0.2 else ""
            return f"if {self.condition()} {{ {self.block(depth - 1)} }}{otherwise}"
        if kind > 0.92:
            return f"if {self.condition()} return;"
        target = "t" if kind > 0.8 else f"{self.draw.choice(self.written)}[k]"
        return f"{target} {self.draw.choice(['=', '=', '+='])} {self.real(2)};"

    def block(self, depth):
        return " ".join(self.statement(depth) for _ in range(self.draw.randint(1, 3)))

    def body(self):
        return f"double t = 1; {self.written[0]}[k] += 0.5; {self.block(2)}"


class GenerateTest(FolderTest):
    def generate(self, recipe, *words):
        return run("generate", "step.h", "--recipe", self.write("r", recipe), *words, cwd=self.folder)

    def schedule(self, recipe):
        done = self.generate(recipe, "--json")
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)

    def outcome(self, recipe, main=MAIN):
        done = self.generate(recipe, "-o", "layer.c", "-o", "layer.h")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.write("main.c", main)
        subprocess.run(["cc", *FLAGS, "-std=c99", "main.c", "layer.c", "-lm"], cwd=self.folder, check=True)
        options = {"cwd": self.folder, "env": os.environ | {"OMP_NUM_THREADS": "3", "OMP_WAIT_POLICY": "passive"}}
        return subprocess.check_output(["./a.out"], text=True, **options).strip()

    def refusal(self, recipe=""):
        done = self.generate(recipe, "-o", "refused.c")
        self.assertEqual(done.returncode, 2, done.stdout)
        self.assertFalse((self.folder / "refused.c").exists())
        return done.stderr


class Layers(GenerateTest):
    def test_random_kernels_give_the_same_bits_under_any_recipe_that_is_accepted(self):
        targets = [
            "openmp loops",
            "openmp region",
            "openmp region schedule dynamic",
            "openmp taskloop",
            "openmp target",
        ]
        accepted = set()
        for seed in range(int(os.environ.get("SEEDS", "20"))):
            draw = random.Random(seed)
            bodies = {name: RandomKernel(draw).body() for name in "pq"} | {draw.choice("abc"): None}
            bodies |= {name: RandomKernel(draw).body() for name in "rx"}
            self.write("step.h", algorithm(bodies, draw.choices(["T", "T", "U", "V", "F", "ALL"], k=5)))
            steps = ["fuse p q", "fuse r x", "move x before r", "simd q", "hoist", "tile 4 3 r", "bounds 13 9"]
            recipe = draw.choice(["inline\n", "inline\n", "inline p x\n"])
            for step in [*draw.sample(steps, 3), targets[seed % 5]]:
                if self.generate(recipe + step).returncode == 0:
                    recipe += step + "\n"
                    accepted.add(step)
            with self.subTest(seed=seed, recipe=recipe):
                self.assertEqual(self.outcome(recipe), "0 differ")
        self.assertGreaterEqual(len(accepted), 10)

    def test_a_kernel_that_needs_its_order_keeps_it(self):
        self.write("step.h", algorithm({"sweep": "a[k] = 0.25 * (a[k - 1] + a[k + 1] + a[k - w] + a[k + w]);"}))
        self.assertEqual(self.outcome("inline"), "0 differ")
        for step in ["simd", "openmp loops", "tile 4 4", "cuda"]:
            self.assertRegex(self.refusal(step), r"r:1: .* sweep reads a at \(0, -?1\)")

    def test_a_subscript_may_be_chosen_by_the_data(self):
        self.write("step.h", algorithm({"upwind": "a[k] = b[c[k] > 0 ? k - 1 : k + w];"}))
        self.assertIn(
            {"field": "b", "offsets": [[-1, 0], [0, 1]]}, self.schedule("")["loops"][0]["kernels"][0]["reads"]
        )
        self.assertEqual(self.outcome("simd"), "0 differ")

    def test_a_mask_may_be_of_any_integer_type(self):
        for kind in ["_Bool", "char", "long"]:
            self.write("step.h", algorithm({"p": "if (mask[k]) a[k] = dt;"}).replace("int *mask", f"{kind} *mask"))
            main = MAIN.replace(
                "int *mask = HK_FIELD_NEW(&grid, int),", f"{kind} *mask = HK_FIELD_NEW(&grid, {kind}); int"
            )
            self.assertEqual(self.outcome("simd", main), "0 differ")

    def test_a_field_is_not_read_back_through_a_chosen_subscript(self):
        self.write("step.h", algorithm({"p": "a[k] = dt; b[k] = a[c[k] > 0 ? k : k + 1];"}))
        self.assertIn("reads a back", self.refusal())

    def test_fields_may_stand_in_arrays_and_structs(self):
        head = "#include <habakkuk_grid.h>\ntypedef struct { double *u, *t[2]; } S;\n"
        for kind, first, second in [
            ("S *", "s->t[0]", "s->t[1]"),
            ("S *", "s->u", "s[1].u"),
            ("S **", "s[0]->u", "s[1]->u"),
        ]:
            self.write(
                "step.h",
                f"{head}void p(int i, int j, int w, {kind}s) {{ {first}[j * w + i] = {second}[j * w + i + 1]; }}\n"
                f"void step(const HkGrid *g, {kind}s) {{ HK_INVOKE(g, HK_T_POINTS, p, g->width, s); }}\n",
            )
            if kind == "S **":
                self.assertIn("the kernel p", self.refusal())
                continue
            (kernel,) = self.schedule("simd")["loops"][0]["kernels"]
            self.assertEqual((kernel["writes"], kernel["reads"]), ([first], [{"field": second, "offsets": [[1, 0]]}]))

    def test_a_scalar_is_not_taken_from_a_field_that_is_written(self):
        self.write("step.h", algorithm({"p": "a[k] = b[0];"}))
        self.assertEqual(self.outcome("simd"), "0 differ")
        self.write("step.h", algorithm({"p": "a[k] = b[0];", "q": "b[k] = dt;"}, ["T", "ALL"]))
        self.assertIn("one fixed element of b", self.refusal())

    def test_what_is_hoisted_is_worked_out_again_when_a_scalar_in_it_changes(self):
        text = algorithm({"force": "a[k] += sin(b[k] * rate) + sin(b[k + 1] * rate) * dt;"})
        self.write("step.h", text.replace("static inline", "extern double rate;\nstatic inline", 1))
        self.assertEqual(len(self.schedule("hoist")["once"]), 1)
        main = "double rate;\n" + MAIN.replace("        step(", "        rate = call;\n        step(")
        self.assertEqual(self.outcome("hoist", main), "0 differ")

    def test_a_call_that_the_loops_cannot_serve_is_refused(self):
        self.write("step.h", algorithm({"p": "a[k] = b[k + 2];"}))
        self.assertIn("two names", self.outcome("simd", MAIN.replace("f[1][1], f[1][2]", "f[1][0], f[1][2]")))
        self.assertIn(
            "halo of 2", self.outcome("simd", MAIN.replace("9, 3", "9, 1").replace("  step(", "  if (0) step("))
        )
        self.assertIn("grid of 8 by 8", self.outcome("bounds 8 8"))


class Schedules(GenerateTest):
    def test_a_step_that_breaks_a_dependence_names_the_field_and_the_kernels(self):
        self.write("step.h", algorithm({"p": "a[k] = b[k + 1];", "q": "c[k] = a[k - w];", "r": "b[k] = c[k];"}))
        self.assertIn("q reads a at (0, -1), which p writes", self.refusal("fuse p q"))
        self.assertIn("r reads c at (0, 0), which q writes", self.refusal("move r before p"))
        self.assertIn("q would read a before", self.refusal("scratch a"))
        self.assertEqual(self.schedule("fuse q r\nscratch c")["loops"][1]["scratch"], ["c"])
        self.write("step.h", algorithm({"p": "a[k] = b[k + 1];", "r": "b[k] = c[k];"}))
        self.assertIn("p reads b at (1, 0), which r then overwrites", self.refusal("fuse p r"))

    def test_threads_wait_only_where_a_dependence_crosses_rows(self):
        self.write("step.h", algorithm({"p": "a[k] = dt;", "q": "b[k] = a[k + 1];", "r": "c[k] = b[k + w];"}))
        waits = {"": [False, True, True], "schedule dynamic": [True] * 3, "barriers": [True] * 3}
        for words, expected in waits.items():
            self.assertEqual([loop["barrier"] for loop in self.schedule(f"openmp region {words}")["loops"]], expected)

    def test_the_text_and_the_graph(self):
        self.write("step.h", algorithm({"p": "a[k] = dt;", "q": "b[k] = a[k + 1] - a[k - w];"}, "TU"))
        text = self.generate("simd q", "--dag", "graph.dot").stdout
        self.assertRegex(text, r"loop j = 1:ny, i = 0:nx, SIMD\n  q\n +writes +b\n +reads +a\(0:1,-1:0\)")
        self.assertRegex((self.folder / "graph.dot").read_text(), r'p -> q\s+\[color="#d62728",\s+label="a')

    def test_files_as_people_save_them(self):
        text = algorithm({"p": "a[k] = b[k]; /* caf\xe9 */", "q": "c[k] = a[k];"})
        self.write("step.h", text)
        clean = self.schedule("fuse p q\nsimd\n")
        self.write("step.h", b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode("latin-1"))
        self.assertEqual(self.schedule(b"\xef\xbb\xbffuse\tp  q # caf\xe9\r\n\r\nsimd"), clean)


class Faults(GenerateTest):
    def test_a_bad_recipe_gets_its_line(self):
        self.write("step.h", algorithm({"p": "a[k] = b[k];"}))
        faults = {"unroll": "no step unroll", "simd z": "pick from p", "tile 4": "two numbers", "openmp": "say loops"}
        faults |= {"cuda 64 64": "1024 threads", "openmp loops schedule x": "a schedule is", "opencl 3": "not take 3"}
        for step, words in faults.items():
            self.assertRegex(self.refusal(f"# first\n{step}"), f"r:2: error: .*{words}")

    def test_a_kernel_that_is_not_point_wise_is_named(self):
        faults = {"a[k + 1] = 0;": "its own point", "a[k] = b[mask[k]];": "fixed offset"}
        faults |= {"for (int n = 0; n < mask[k]; n++) a[k]++;": "loop of its own", "(void)k;": "writes no field"}
        faults |= {"static double sum; sum += a[k]; b[k] = sum;": "outlives", "a[k] = rand();": "kernel p"}
        for body, words in faults.items():
            with self.subTest(body):
                self.write("step.h", algorithm({"p": body}))
                self.assertRegex(self.refusal(), f"step.h:10: error: .*{words}")

    def test_it_replaces_only_its_own_files(self):
        self.write("step.h", algorithm({"p": "a[k] = b[k];"}))
        self.write("main.c", "int main;")
        for name in ["main.c", "step.h", "layer.cu", "layer.txt"]:
            self.assertEqual(self.generate("", "-o", name).returncode, 2)
        self.assertEqual((self.folder / "main.c").read_text(), "int main;")
        self.assertEqual([self.generate("", "-o", "layer.c").returncode for _ in range(2)], [0, 0])


@unittest.skipUnless(shutil.which("cmake"), "needs cmake")
class CMake(GenerateTest):
    def test_a_project_builds_a_layer_and_again_when_a_header_changes(self):
        self.write("factor.h", "#define FACTOR 2\n")
        self.write("step.h", '#include "factor.h"\n' + algorithm({"p": "a[k] = FACTOR * b[k] + MORE;"}))
        self.write("fast.recipe", "simd # not cuda\nopenmp loops\n")
        self.write("main.c", MAIN.replace("layer.h", "step_layer.h"))
        self.write(
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 4.4)\nproject(Mine C)\nfind_package(Habakkuk REQUIRED)\n"
            "add_executable(mine main.c)\ntarget_compile_definitions(mine PRIVATE MORE=1)\n"
            "habakkuk_generate(mine NAME step_layer ALGORITHM step.h RECIPE fast.recipe)\n",
        )
        quietly = {"cwd": self.folder, "check": True, "stdout": subprocess.DEVNULL}
        subprocess.run(["cmake", "-B", "out", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={BUILD}"], **quietly)
        for factor in [2, 3]:
            self.write("factor.h", f"#define FACTOR {factor}\n")
            subprocess.run(["cmake", "--build", "out"], **quietly)
            self.assertEqual(subprocess.check_output([self.folder / "out/mine"], text=True), "0 differ\n")


class MiniAppLayers(unittest.TestCase):
    def test_nemolite2d_needs_three_barriers(self):
        folder = ROOT / "kernels/nemolite2d"
        kernels = [f"{name}.c" for name in ["continuity", "momentum", "boundaries", "update"]]
        for recipe, barriers in [("openmp-region", 3), ("fastest", 3), ("openmp-barriers", 13)]:
            done = run("generate", "step.h", *kernels, "--recipe", f"recipes/{recipe}.recipe", "--json", cwd=folder)
            self.assertEqual(json.loads(done.stdout)["barriers"], barriers)
