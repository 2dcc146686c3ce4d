"""habakkuk bench. Counts are worked out by hand, and kernels check their own inputs by calling abort()."""

import csv
import json
import os
import shutil
import signal
import subprocess
import time
import unittest

from common import CLANG, PROGRAM, ROOT, FolderTest, run

HEADERS = "#include <math.h>\n#include <stdlib.h>\n"
TRIAD = "void triad(long n, double *a, const double *b, double s) { for (long i = 0; i < n; i++) a[i] = s * b[i] + 1; }"
TWO_CPUS = len(os.sched_getaffinity(0)) > 1


class BenchTest(FolderTest):
    def attempt(self, source, *words, name="kernel.c", **options):
        text = HEADERS + source if name.endswith(".c") else source
        return run("bench", self.write(name, text), "--seconds", 0.001, "--machine", "haswell", *words, **options)

    def result(self, source, *words, **options):
        done = self.attempt(source, "--json", *words, **options)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return json.loads(done.stdout)

    def timed(self, source, *words, **options):
        (function,) = self.result(source, *words, **options)["functions"]
        self.assertGreater(function["seconds"]["best"], 0)
        self.assertFalse(
            [warning for warning in function["warnings"] if "this host" not in warning and "beats" not in warning]
        )
        return function

    def refusal(self, source, *words, **options):
        done = self.attempt(source, *words, **options)
        self.assertEqual((done.returncode, done.stdout), (2, ""))
        return done.stderr


def inputs_of(function):
    return {each["name"]: (each["elements"], each["values"]) for each in function["inputs"]}


class Inputs(BenchTest):
    def test_a_point_is_the_counts_over_the_time(self):
        result = self.result(TRIAD, "--set", "n=1000")
        (function,), (kernel,) = result["functions"], result["kernels"]
        seconds = function["seconds"]
        self.assertEqual((function["flops"], function["bytes"]["L1"]), (2000, 16000))
        self.assertLessEqual(seconds["best"], seconds["median"])
        self.assertAlmostEqual(function["measured"]["gflops"] * seconds["best"] * 1e9 / 2000, 1, 4)
        self.assertAlmostEqual(kernel["measured"]["seconds_per_iteration"] * 1000 / seconds["best"], 1, 4)
        self.assertEqual(inputs_of(function)["b"][0], 1000)

    def test_several_kernels_are_measured_only_together(self):
        result = self.result(
            """void two(int n, double *a, double *b) {
                 for (int i = 0; i < n; i++) a[i] = 2 * b[i];
                 for (int i = 0; i < n; i++) b[i] = 0.25 * a[i] + 0.25; }""",
            "--set",
            "n=100",
        )
        self.assertEqual([kernel["measured"] for kernel in result["kernels"]], [None, None])
        self.assertEqual(result["functions"][0]["flops"], 300)

    def test_a_static_function_beside_main_takes_its_callers_sizes(self):
        function = self.timed(
            """void elsewhere(double *);
               static void scale(int n, double a[n][n]) {
                 if (n != 40) abort();
                 for (int j = 0; j < n; j++) for (int i = 0; i <= j; i++) a[j][i] *= 0.5; }
               int main(void) { static double a[40][40]; scale(40, a); elsewhere(a[0]); abort(); }"""
        )
        self.assertEqual((function["flops"], inputs_of(function)["a"][0]), (820, 1600))

    def test_structs_rows_and_globals(self):
        function = self.timed(
            """typedef struct { int nx, ny; struct { float **rows; } field; } Grid;
               struct Step { double dt; int skip; };
               extern double *source; extern int offset[]; double weights[3] = {2, 3, 4};
               void step(const Grid *g, struct Step s) {
                 if (g->nx != 30 || g->ny != 20 || weights[1] != 3 || s.dt != 0.25) abort();
                 for (int j = 1; j < g->ny; j++)
                   for (int i = 0; i < g->nx; i++)
                     g->field.rows[j][i] = g->field.rows[j - 1][i] + s.dt * source[j * g->nx + i] *
                                                                      weights[i % 3]; }""",
            "--set",
            "g->nx=30",
            "--set",
            "g->ny=20",
            "--set",
            "s.dt=0.25",
        )
        self.assertEqual(function["flops"], 19 * 30 * 3, function["reason"])
        self.assertEqual(inputs_of(function)["g->field.rows"][0], 600)
        self.assertEqual(inputs_of(function)["weights"][1], "as initialised")

    def test_an_array_of_structs_and_sizes_in_an_array(self):
        function = self.timed(
            """struct P { double x[3], v[3]; char tag; };
               void move(const int *dims, struct P *p) {
                 if (dims[0] != 5 || dims[1] != 70) abort();
                 for (int i = dims[0]; i < dims[1]; i++)
                   for (int k = 0; k < 3; k++) { if (!(p[i].v[k] > 0)) abort(); p[i].x[k] += p[i].v[k]; } }""",
            "--set",
            "dims[0]=5",
            "--set",
            "dims[1]=70",
        )
        self.assertEqual(function["flops"], 65 * 3)

    def test_a_sparse_matrix_is_square_with_rows_of_eight(self):
        function = self.timed(
            """void spmv(int n, const int *start, const int *column, const double *a, const double *x, double *y) {
                 for (int i = 0; i < n; i++) {
                   double sum = 0;
                   for (int k = start[i]; k < start[i + 1]; k++) {
                     if (column[k] < 0 || column[k] >= n) abort();
                     sum += a[k] * x[column[k]]; }
                   y[i] = sum; } }""",
            "--set",
            "n=100",
            "--fill",
            "column=random",
        )
        self.assertEqual((function["flops"], inputs_of(function)["x"][0]), (1600, 100))

    def test_an_array_grows_where_the_analysis_cannot_tell_how_far(self):
        function = self.timed(
            """double jumps(int n, const double *a) {
                 double sum = 0; long at = 1;
                 for (int i = 0; i < n; i++) { at *= 2; if (!(a[at] >= 0.5)) abort(); sum += a[at]; }
                 return sum; }""",
            "--set",
            "n=20",
        )
        self.assertEqual(function["flops"], 20)

    def test_masks_and_switches_lead_to_the_work(self):
        function = self.timed(
            """void wet(int n, int error, const int *land, const int *kind, double *a) {
                 if (error) return;
                 for (int i = 0; i < n; i++)
                   if (!land[i] && kind[i] == 7)
                     a[i] = sqrt(a[i]) + 1; }""",
            "--set",
            "n=64",
        )
        values = {name: each[1] for name, each in inputs_of(function).items() if name != "a"}
        self.assertEqual((function["flops"], values), (128, {"error": "0", "land": "0", "kind": "7"}))

    def test_branches_and_trips_are_counted(self):
        red_black = """void red(int n, double *a) { for (int i = 0; i < n; i++)
                         if (i % 4 == 0)
                           a[i] = 0.5 * a[i] + 1; }"""
        (kernel,) = self.result(red_black, "--set", "n=400")["kernels"]
        self.assertEqual(kernel["flops"] * kernel["iterations"], 200)
        halving = """void halve(int n, const double *a, double *b) { for (int i = 0; i < n; i++) {
                       double x = a[i];
                       while (x > 1) x *= 0.5;
                       b[i] = x; } }"""
        self.assertEqual(self.timed(halving, "--set", "n=50", "--fill", "a=9:15")["flops"], 200)
        never = """void idle(int n, const double *limit, double *a) {
                     if (*limit > 5)
                       for (int i = 0; i < n; i++) a[i] += 1; }"""
        (kernel,) = self.result(never, "--set", "n=50", "--fill", "limit=2")["kernels"]
        self.assertEqual(kernel["iterations"], 0)

    def test_a_share_of_wet_points(self):
        function = self.timed(
            """void wet(int n, const char *mask, double *a) { for (int i = 0; i < n; i++)
                 if (mask[i])
                   a[i] += 1; }""",
            "--set",
            "n=200000",
            "--fill",
            "mask=30%",
        )
        self.assertAlmostEqual(function["flops"] / 200000, 0.3, delta=0.03)

    def test_values_stay_finite_and_normal(self):
        self.timed("""void shrink(int n, double *a) { for (int i = 0; i < n; i++) a[i] *= 1e-100; }""", "--set", "n=8")
        self.timed(
            "void root(int n, double g, const double *e, double *c) "
            "{ for (int i = 0; i < n; i++) c[i] = sqrt((g - 1) * e[i]); }",
            "--set",
            "n=100",
        )
        (function,) = self.result(
            "void bad(int n, const double *a, double *b) { for (int i = 0; i < n; i++) b[i] = log(-a[i]); }",
            "--set",
            "n=100",
        )["functions"]
        self.assertIn("b gets infinite, NaN or subnormal values", function["warnings"][0])

    def test_each_call_of_a_sort_meets_the_same_data(self):
        self.timed(
            """void pass(int n, double *a) {
                 if (a[0] != 3) abort();
                 for (int i = 0; i < n; i++) a[i] = a[i] > 2 ? a[i] - 2 : a[i]; }""",
            "--set",
            "n=10",
            "--fill",
            "a=3",
        )

    def test_point_wise_functions_get_loops(self):
        by_index = """void smooth(int i, int j, int pitch, const double *a, double *b) {
                        if (i < 1 || j < 1 || i > 48 || j > 48) abort();
                        b[j * pitch + i] = a[j * pitch + i + 1] + a[(j - 1) * pitch + i]; }"""
        self.assertEqual(self.timed(by_index, "--set", "pitch=50")["flops"], 48 * 48)
        by_value = "inline double density(double t, double s, double *heat) { *heat = 4 * t; return t * s + 1; }"
        self.assertEqual(self.timed(by_value, "--set", "n=30")["flops"], 90)
        self.assertEqual(self.timed(by_value, "--set", "n=30", "--set", "t=2")["flops"], 61)

    def test_sizes_that_nobody_gave_are_chosen_and_named(self):
        function = self.timed(
            "void cube(int n, float *a) { for (int k = 0; k < n; k++) "
            "for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) a[i] += 1; }"
        )
        self.assertEqual(function["conditions"]["chosen"], ["n"])
        self.assertEqual(function["flops"], function["conditions"]["set"]["n"] ** 3)
        self.assertLessEqual(function["flops"], 3e7)

    def test_work_in_another_file_is_timed_but_not_counted(self):
        caller = """double other(double);
            void apply(int n, double *a) { for (int i = 0; i < n; i++) a[i] = 0.5 * other(a[i]); }"""
        self.assertIn("it calls other, so name the source file", self.refusal(caller, "--set", "n=10"))
        function = self.timed(
            caller, self.write("other.c", "double other(double x) { return x + 1; }"), "--set", "n=10"
        )
        self.assertEqual((function["flops"], function["ceiling"]), (None, None))

    @unittest.skipUnless(shutil.which("c++"), "no C++ compiler")
    def test_a_method_and_references(self):
        function = self.timed(
            """namespace sea { struct Model { int n; double *h;
                 void relax(const double &rate, double *to) {
                   for (int i = 0; i < n; i++) to[i] = rate * h[i]; } }; }""",
            "--function",
            "relax",
            "--set",
            "n=25",
            name="kernel.cpp",
        )
        self.assertEqual(function["flops"], 25)


class OtherPeoplesC(BenchTest):
    def test_old_c_needs_no_flag(self):
        source = """typedef int bool;
            double half();
            scale(n, a) int n; double *a; { int i; for (i = 0; i < n; i++) a[i] = half(a[i]) + 1; }
            double half(x) double x; { return x * 0.5; }
            main() { return undeclared(); }"""
        function = self.timed(source, "--set", "n=50", "--function", "scale")
        self.assertEqual((function["flops"], function["conditions"]["cflags"][:3]), (100, "-O3"))

    def test_c23_needs_none_either(self):
        source = "constexpr double s = 3; void f(int n, double *a, bool on) { for (int i = 0; i < n; i++) a[i] += s; }"
        self.assertEqual(self.timed(source, "--set", "n=50")["flops"], 50)

    def test_a_missing_header_stops_only_what_uses_it(self):
        self.write("own.h", "#include <lib/absent.h>\n#define STEP 3\n")
        source = f"""#include "own.h"
            static lib_file log_file;
            void dump(int n, double *a) {{
            #ifdef STEP
            #pragma omp parallel for
            #endif
              for (int i = 0; i < n; i++) lib_put(log_file, a[i] * LIB_SCALE); }}
            void open_log(lib_file *file) {{ *file = log_file; }}
            {TRIAD}"""
        self.assertEqual(self.timed(source, "--set", "n=50")["flops"], 100)
        self.assertIn("'lib/absent.h' file not found", self.refusal(source, "--function", "dump"))

    def test_timers_and_messages_do_nothing(self):
        source = """#include <mpi.h>
            void timer_start(int); double timer_read(int), spent;
            void f(int n, double *a) {
              timer_start(1);
              for (int i = 0; i < n; i++) a[i] += 1;
              MPI_Barrier(MPI_COMM_WORLD);
              spent = timer_read(1); }"""
        for name in ("kernel.c", "kernel.cc"):
            function = self.timed(source, "--set", "n=50", name=name)
            self.assertEqual(function["flops"], 50)
            self.assertRegex(function["assumptions"][0], "do nothing: timer_start, MPI_Barrier and timer_read")

    def test_a_library_that_may_compute_leaves_no_rate(self):
        source = """static int order(const void *a, const void *b) { return 0; }
            void f(int n, double *a) { for (int i = 0; i < n; i++) a[i] += 1; qsort(a, n, 8, order); }"""
        function = self.timed(source, "--set", "n=50")
        self.assertEqual((function["flops"], function["measured"]["gflops"]), (None, None))
        self.assertIn("the work in qsort is not counted", function["reason"])


class Runs(BenchTest):
    def test_a_sweep_of_sizes_and_compilers_is_tabled_and_plotted(self):
        compilers = ["cc", CLANG or "cc -fno-tree-vectorize"]
        outputs = [self.folder / name for name in ("a.csv", "a.svg", "a.json")]
        done = self.attempt(
            TRIAD,
            "--set",
            "n=100:400:3",
            *[f"--cc={each}" for each in compilers],
            *[f"--output={path}" for path in outputs],
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("triad, cc, n = 200", done.stdout)
        rows = list(csv.DictReader(outputs[0].read_text().splitlines()))
        self.assertEqual(
            [(row["conditions.compiler"], row["flops"]) for row in rows],
            [(each, flops) for each in compilers for flops in ("200", "400", "800")],
        )
        self.assertIn("triad, cc: measured", outputs[1].read_text())

    @unittest.skipUnless(TWO_CPUS, "one CPU")
    def test_threads_and_copies(self):
        threaded = """#include <omp.h>
            void scale(int n, double *a, const double *b) {
            #pragma omp parallel for
              for (int i = 0; i < n; i++) a[i] = 2 * b[i]; }"""
        for option, key in (("--threads", "threads"), ("--ranks", "ranks")):
            steps = self.timed(threaded, "--set", "n=1000", option, 2)["scaling"]
            self.assertEqual([step[key] for step in steps], [1, 2])
            self.assertAlmostEqual(
                steps[1]["efficiency"] * steps[1]["threads"] * steps[1]["seconds"] / steps[0]["seconds"], 1, 4
            )
        self.assertIn("no OpenMP directive", self.refusal(TRIAD, "--threads", 2))

    def test_a_cold_call_comes_from_memory(self):
        function = self.timed(TRIAD, "--set", "n=1000", "--cold")
        self.assertEqual((function["measured"]["gbps_level"], function["seconds"]["calls_a_sample"]), ("memory", 1))

    def test_energy_is_read_from_packages_and_memory(self):
        for zone, name in (("0", "package-0"), ("0:0", "core")):
            for file, text in (("name", name), ("energy_uj", "900"), ("max_energy_range_uj", "1000000")):
                self.write(f"rapl/intel-rapl:{zone}/{file}", text + "\n")
        spender = """#include <stdio.h>
            void spend(int n, double *a) {
              static int calls; char path[4096];
              snprintf(path, sizeof path, "%s/intel-rapl:0/energy_uj", getenv("HABAKKUK_POWERCAP"));
              FILE *file = fopen(path, "w"); fprintf(file, "%d", 1000 * ++calls % 1000000); fclose(file);
              for (int i = 0; i < n; i++) a[i] += 1; }"""
        environment = dict(os.environ, HABAKKUK_POWERCAP=str(self.folder / "rapl"))
        measured = self.timed(spender, "--set", "n=100", env=environment)["measured"]
        self.assertAlmostEqual(measured["joules_per_call"], 1e-3, 6)
        self.assertAlmostEqual(measured["flops_per_joule"], 1e5, -1)
        environment["HABAKKUK_POWERCAP"] = str(self.folder)
        self.assertIsNone(self.timed(TRIAD, "--set", "n=100", env=environment)["measured"]["watts"])

    def test_the_examples_run(self):
        done = run(
            "bench", ROOT / "kernels/nemolite2d/momentum.c", "--set", "n=34", "--seconds", 0.001, "--json", "--compiled"
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(json.loads(done.stdout)["kernels"][0]["iterations"], 32 * 32)


class Faults(BenchTest):
    def test_crashes_hangs_and_stops_are_named(self):
        loop = "void k(int n, double *a) { for (int i = 0; i < n; i++) a[i] += 1; %s }"
        for ending, words in (
            ("*(volatile int *)0 = 1;", "it crashed on a null pointer"),
            ("abort();", "ended by a signal (Aborted)"),
            ("exit(0);", "it stopped the program"),
            ("for (volatile int on = 1; on;);", "a call did not end in 1 s"),
        ):
            self.assertRegex(
                self.refusal(loop % ending, "--set", "n=9", "--timeout", 1),
                rf"kernel.c:3: error: cannot bench k\(\): .*{words[:-3].replace('(', '.')}",
            )

    def test_bad_requests(self):
        for words, message in (
            (["--set", "n=1e17"], "set the sizes lower"),
            (["--function", "other"], "give --function one of triad"),
            (["--fill", "a=1:"], "cannot read --fill"),
            (["--taken", "3=0.5"], "choose the data with --fill"),
            (["--cc", "no such compiler"], "cannot find the compiler"),
            (["--threads", 5000], "may use"),
        ):
            self.assertIn(message, self.refusal(TRIAD, *words))
        self.assertIn("cannot hold 3000000000", self.refusal(TRIAD.replace("long", "int"), "--set", "n=3e9"))
        done = self.attempt(TRIAD, "--set", "n=9", "--fill", "z=1")
        self.assertEqual(done.returncode, 2)
        self.assertIn("--fill z matches no input", done.stderr)

    def test_nothing_is_left_behind_even_after_an_interruption(self):
        scratch = self.folder / "scratch"
        scratch.mkdir()
        source = self.write("sources/it's $(here).c", TRIAD)
        words = [PROGRAM, "bench", source, "--set", "n=9", "--seconds", "60"]
        with subprocess.Popen(
            words, env=dict(os.environ, TMPDIR=str(scratch)), cwd=source.parent, start_new_session=True
        ) as child:
            while child.poll() is None and not list(scratch.glob("*/hk_plan")):
                time.sleep(0.01)
            os.killpg(child.pid, signal.SIGINT)
        self.assertEqual(
            (child.returncode, list(scratch.iterdir()), list(source.parent.iterdir())), (-signal.SIGINT, [], [source])
        )
