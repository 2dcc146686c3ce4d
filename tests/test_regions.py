"""The library that marks regions, and what `habakkuk run` makes of them. Counts are derived by hand."""

import csv
import json
import os
import shutil
import subprocess
import unittest
from pathlib import Path

from common import PROGRAM, ROOT, FolderTest, run

BUILD = Path(PROGRAM).resolve().parent.parent
HEADERS = "#include <habakkuk.h>\n#include <stdio.h>\n#include <stdlib.h>\n"
AXPY = "for (long i = 0; i < n; i++) a[i] += 3 * b[i];"
ARRAYS = "long n = atol(argv[1]); double *a = calloc(n, 8), *b = calloc(n, 8);"
HAS_FORTRAN = shutil.which("gfortran") is not None


def main(body, above=""):
    return f"{HEADERS}{above}\nint main(int argc, char **argv) {{\n{body}\nreturn 0; }}\n"


def region(name, body, iterations="n"):
    return f'HK_REGION_BEGIN("{name}");\n{body}\nHK_REGION_END("{name}", {iterations});\n'


class ProgramTest(FolderTest):
    def call(self, *words, **variables):
        environment = os.environ | {name: str(value) for name, value in variables.items()}
        done = subprocess.run([*map(str, words)], cwd=self.folder, env=environment, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def build(self, source, *flags, name="p.c", compiler="cc"):
        self.write(name, source)
        found = [f"-I{BUILD}/include", f"-I{BUILD}/include/habakkuk", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib"]
        self.call(compiler, *flags, name, *found, "-lhabakkuk", "-o", "p")

    def measure(self, *command, options=(), status=0, **variables):
        """The regions by name. The whole result is left in self.result."""
        words = ["run", "--json", "--machine", "ivybridge", *options, "--", *(command or ["./p"])]
        done = run(*words, cwd=self.folder, env=os.environ | variables)
        self.assertEqual((done.returncode, "CRITICAL" in done.stderr), (status, False), done.stderr)
        self.result = json.loads(done.stdout)
        self.notes = " ".join(self.result["notes"])
        return {each["name"]: each for each in self.result["regions"]}


class LibraryTest(ProgramTest):
    def test_it_needs_only_libc_and_exports_only_its_own_names(self):
        library = BUILD / "lib/libhabakkuk.so"
        for line in self.call("nm", "-D", "--defined-only", library).splitlines():
            self.assertRegex(line, " T hk_region_")
        self.assertNotRegex(self.call("nm", "-Du", library), r" (_?exit|abort|v?fork|puts|printf|stdout)\b")
        for line in self.call("objdump", "-p", library).splitlines():
            self.assertNotRegex(line, r"NEEDED +(?! |libc\.|libdl\.|libpthread\.|ld-linux)")

    def test_an_install_is_found_by_pkg_config_and_by_cmake(self):
        self.call("cmake", "--install", BUILD / "probes/regions", "--prefix", "first")
        prefix = (self.folder / "first").rename(self.folder / "moved")
        self.write("p.c", main(region("r", "", 5)))
        flags = self.call("pkg-config", "--cflags", "--libs", "habakkuk", PKG_CONFIG_PATH="moved/lib/pkgconfig")
        self.call("cc", "p.c", *flags.split(), "-o", "p")
        self.assertEqual(self.measure()["r"]["iterations"], 5)
        self.call("cc", "p.c", "-Imoved/include", "moved/lib/libhabakkuk.a", "-o", "p")
        self.assertEqual(self.measure()["r"]["iterations"], 5)
        project = "cmake_minimum_required(VERSION 4.4)\nproject(P C)\nfind_package(Habakkuk 0.1 REQUIRED)\n"
        self.write("CMakeLists.txt", project + "add_executable(p p.c)\ntarget_link_libraries(p Habakkuk::habakkuk)")
        self.call("cmake", "-B", "b", f"-DCMAKE_PREFIX_PATH={prefix}")
        self.call("cmake", "--build", "b")
        self.assertEqual(self.measure("b/p")["r"]["iterations"], 5)
        self.assertEqual((prefix / "include/habakkuk/habakkuk.mod").exists(), HAS_FORTRAN)

    def test_it_compiles_away_and_by_itself_writes_nothing(self):
        self.build(main("int n = 0;" + region("r", "", "++n") + 'printf("%d", n);'))
        self.assertEqual((self.call("./p"), sorted(os.listdir(self.folder))), ("1", ["p", "p.c"]))
        self.call("cc", "-DHABAKKUK_DISABLE", "-Wall", "-Werror", f"-I{BUILD}/include", "p.c", "-o", "p")
        self.assertEqual(self.call("./p"), "0")

    def test_nesting_overlap_recursion_and_names_in_one_buffer(self):
        deep = "void deep(int d) {" + region("deep", "if (d) deep(d - 1);", 2) + "}"
        body = 'char s[9]; for (int i = 0; i < 6; i++) { sprintf(s, "level %d", i % 2);'
        body += "HK_REGION_BEGIN(s); deep(3); HK_REGION_END(s, i); }"
        overlap = 'HK_REGION_BEGIN("a"); HK_REGION_BEGIN("b"); HK_REGION_END("a", 1); HK_REGION_END("b", 1);'
        self.build(main(region("all", body, 0) + overlap * 2, deep))
        found = [(r["name"], r["parent"], r["calls"], r["iterations"]) for r in self.measure().values()]
        levels = [("level 0", "all", 3, 6), ("deep", "level 0", 24, 48), ("level 1", "all", 3, 9)]
        self.assertEqual(found, [("all", None, 1, None), *levels, ("a", None, 2, 2), ("b", "a", 2, 2)])
        self.assertEqual(self.notes, "")

    def test_exit_keeps_what_was_done_and_misuse_is_named(self):
        body = 'atexit(last); HK_REGION_END("typo", 1); HK_REGION_BEGIN("open");' + region("r", "", -5) + "exit(3);"
        self.build(main(body, "void last(void) {" + region("last", "", 1) + "}"))
        regions = self.measure(status=2)
        self.assertEqual({name: r["calls"] for name, r in regions.items()}, {"open": 0, "r": 1, "last": 1})
        self.assertIsNone(regions["r"]["iterations"])
        for words in "typo was ended", "open was begun and never ended", "r was given a negative":
            self.assertIn(words, self.notes)

    def test_names_and_threads_take_bounded_memory(self):
        work = "void *work(void *p) {" + region("work", "", 1) + "return p; }"
        body = "pthread_t t; for (int i = 0; i < 300; i++) pthread_create(&t, 0, work, 0), pthread_join(t, 0);"
        body += 'char s[9]; for (int i = 0; i < 1100; i++) { sprintf(s, "%d", i);'
        self.build(main(body + "HK_REGION_BEGIN(s); HK_REGION_END(s, 1); }", "#include <pthread.h>\n" + work))
        regions = self.measure()
        self.assertEqual((len(regions), regions["work"]["calls"], regions["work"]["threads"]), (1024, 300, 1))
        self.assertIn("only 1024 names", self.notes)

    def test_a_forked_child_does_not_repeat_its_parent(self):
        body = region("before", "", 1) + "int child = fork(); if (child) wait(0);" + region("after", "", 1)
        self.build(main(body, "#include <sys/wait.h>\n#include <unistd.h>"))
        regions = self.measure()
        self.assertEqual((regions["before"]["iterations"], regions["after"]["iterations"]), (1, 2))

    def test_names_stay_text(self):
        self.build(main(ARRAYS + region(r"=\"`x`|\033\351'", AXPY)))
        done = run("run", "-o", "t.csv", "-o", "t.svg", "--", "./p", 99, cwd=self.folder)
        self.assertEqual((done.returncode, "\x1b" in done.stdout, "GPU" in done.stdout), (0, False, False))
        row = next(csv.DictReader((self.folder / "t.csv").read_text().splitlines()))
        self.assertEqual((row["name"], row["source.flops"]), ("'=\"`x`| \ufffd'", "198"))
        self.assertIn("`x`|", (self.folder / "t.svg").read_text())


class JoinTest(ProgramTest):
    def test_the_example_joins_across_files(self):
        regions = self.measure(BUILD / "bin/regions", 102, 3, options=[ROOT / "kernels"])
        flops = {"jacobi": 4 * 100**2, "triad": 2 * 102**2, "step": 4 * 100**2 + 2 * 102**2}
        self.assertEqual({name: r["source"]["flops"] for name, r in regions.items()}, flops)
        triad = regions["triad"]
        self.assertEqual((triad["source"]["bytes"]["L1"], triad["source"]["fitted"]), (24 * 102**2, {"n": 102}))
        self.assertAlmostEqual(triad["measured"]["gflops"] * triad["seconds"]["mean"] * 1e9 / flops["triad"], 1, 4)
        measured = {k["region"]: k["measured"] for k in self.result["kernels"]}
        self.assertEqual((measured["step"], measured["triad"]["from"]), (None, "region"))
        self.assertAlmostEqual(measured["triad"]["share_of_ceiling"] / triad["measured"]["share_of_ceiling"], 1, 4)

    def test_only_the_work_between_the_markers_counts(self):
        dot = "double s = 0; for (long i = 0; i < n; i++) s += a[i] * b[i]; double r = s / n;"
        self.build(main(ARRAYS + AXPY + "while (rand() % 3 || argc++ < 4) {" + region("r", dot) + "*a = r; }" + AXPY))
        self.assertIn(self.measure("./p", 5000)["r"]["source"]["flops"], (10000, 10001))
        self.assertEqual([kernel["id"] for kernel in self.result["kernels"]], ["p.c:main:2"])

    def test_the_iterations_may_be_any_formula_of_the_sizes(self):
        triangle = "for (long j = 0; j < n; j++) for (long i = 0; i <= j; i++) a[j] += b[i];"
        self.build(main(ARRAYS + region("rows", triangle) + region("none", triangle, 0)))
        regions = self.measure("./p", 100)
        self.assertEqual((regions["rows"]["source"]["flops"], regions["none"]["measured"]["gflops"]), (5050, None))
        self.assertEqual(regions["none"]["source"]["unset"], ["n"])
        self.assertEqual(self.measure("./p", 100, options=["--set", "n=100"])["none"]["source"]["flops"], 5050)

    def test_trips_that_depend_on_data_come_from_the_iterations(self):
        rows = "int *start = calloc(n + 1, 4); for (long i = 0; i <= n; i++) start[i] = i / 2; long count = start[n];"
        loops = "for (long j = 0; j < n; j++) for (int k = start[j]; k < start[j + 1]; k++) a[j] += 2 * b[k];"
        self.build(main(ARRAYS + rows + region("inner", loops, "count") + region("outer", loops)))
        regions = self.measure("./p", 100)
        self.assertEqual((regions["inner"]["source"]["flops"], regions["outer"]["source"]["flops"]), (100, None))
        self.assertIn("depends on data", regions["outer"]["reason"])
        self.assertEqual(regions["inner"]["measured"]["gbps_level"], "L1")

    def test_of_two_arms_only_the_costlier_counts(self):
        arms = "if (getenv(argv[0]))\n" + AXPY + "else for (long i = 0; i < n; i++) a[i] += 1;"
        self.build(main(ARRAYS + region("r", arms)))
        source = self.measure("./p", 100)["r"]["source"]
        self.assertEqual((source["flops"], source["bytes"]["L1"], source["has_branches"]), (200, 2400, True))
        source = self.measure("./p", 100, options=["--taken", "7=0.25"])["r"]["source"]
        self.assertEqual((source["flops"], source["bytes"]["L1"], source["has_branches"]), (125, 1800, False))

    def test_doubtful_sizes_give_no_ceiling(self):
        repeated = region("repeated", "for (int t = 0; t < steps; t++)" + AXPY, "n * steps")
        fixed = region("fixed", "for (int i = 0; i < N; i++) a[i] += b[i];", "N")
        self.build(main(ARRAYS + "int steps = argc;" + repeated + fixed, "#ifndef N\n#define N 9000\n#endif"), "-DN=50")
        regions = self.measure("./p", 5000)
        self.assertEqual([(r["source"]["flops"], r["ceiling"]) for r in regions.values()], [(20000, None), (50, None)])
        regions = self.measure("./p", 5000, options=["-DN=50", "--set", "steps=2"])
        self.assertEqual([r["source"]["bytes"]["L1"] for r in regions.values()], [24 * 10000, 24 * 50])

    def test_two_sizes_are_guessed_only_where_the_flops_do_not_depend_on_the_guess(self):
        grid = "for (long j = 0; j < m; j++) for (long i = 0; i < n / 4; i++) "
        deep = "for (long k = 0; k < m; k++) a[i] += b[k];"
        self.build(
            main(
                ARRAYS
                + "long m = atol(argv[2]);"
                + region("flat", grid + "a[i] += b[j];", "n * m")
                + region("deep", grid + deep, "n * m")
            )
        )
        regions = self.measure("./p", 4000, 40)
        self.assertEqual([r["source"]["flops"] for r in regions.values()], [40000, None])

    def test_the_ranges_of_a_grid_are_guessed_to_be_square(self):
        loops = "for (int j = y0; j <= y1; j++) for (int i = x0; i <= x1; i++) a[j * x1 + i] *= 3;"
        sweep = region("r", loops, "(x1 - x0 + 1) * (y1 - y0 + 1)")
        self.build(
            main(ARRAYS + "f(0, 9, 2, 41, a);", f"void f(int x0, int x1, int y0, int y1, double *a) {{{sweep}}}")
        )
        source = self.measure("./p", 999)["r"]["source"]
        self.assertEqual((source["flops"], source["fitted"]), (400, {"x0": 1, "x1": 20, "y0": 1, "y1": 20}))

    def test_a_default_size_gives_way_to_the_real_one(self):
        self.write("other/read.c", "extern int size; void read_input(void) { size = 70; }")
        body = "read_input(); int n = 1000; if (argc > 1) n = atoi(argv[1]);"
        body += region("local", AXPY) + region("global", "for (int i = 0; i < size; i++) a[i] *= 3;", "size")
        self.build(main(body, "double a[1000], b[1000]; int size = 1000; void read_input(void);"), "other/read.c")
        self.assertEqual([r["source"]["fitted"] for r in self.measure("./p", 50).values()], [{"n": 50}, {"size": 70}])

    def test_what_cannot_be_joined_says_why(self):
        self.write("other/hidden.c", "void hidden(double *a) { *a *= 2; }")
        apart = 'HK_REGION_BEGIN("apart"); if (n) { HK_REGION_END("apart", n); }'
        body = ARRAYS + region("twice", AXPY) + region("twice", "") + apart + region("call", "hidden(a);")
        self.build(main(body, "void hidden(double *a);"), "other/hidden.c")
        for (name, each), words in zip(self.measure("./p", 9).items(), ["several places", "block", "callees"]):
            self.assertIn(words, each["reason"], name)
            self.assertIsNone((each["measured"] or {}).get("gflops"))

    @unittest.skipUnless(HAS_FORTRAN, "no gfortran")
    def test_tiles_in_another_file_with_a_region_of_their_own(self):
        self.write(
            "k.f90",
            """subroutine k(n, a)\nuse habakkuk\nreal(8) :: a(n, n)\ncall hk_region_begin('k')
            a = a * 3\ncall hk_region_end('k', n * n)\nend""",
        )
        program = """use habakkuk\nreal(8) :: a(900, 4) = 1\ninteger :: sizes(4)\nsizes = 30 + iargc()\nm = 4 + iargc()
            call hk_region_begin('tiles')\ndo i = 1, m\ncall k(sizes(i), a(1, i))\nend do
            call hk_region_end('tiles', sum(sizes**2))\nend"""
        self.build(program, "k.f90", name="p.f90", compiler="gfortran")
        self.assertEqual([r["source"]["flops"] for r in self.measure().values()], [3600, 900])

    def test_markers_change_no_analysis(self):
        source = HEADERS + "void f(long n, double *a, double *b) { for (int t = 0; t < n; t++) {%s} }"
        marked, plain = (
            json.loads(run("--json", self.write("k.c", source % body.replace("\n", ""))).stdout)
            for body in (region("r", AXPY), AXPY)
        )
        for key in "flops", "traffic", "loops", "assumptions":
            self.assertEqual(marked["kernels"][0][key], plain["kernels"][0][key])

    @unittest.skipUnless(HAS_FORTRAN, "no gfortran")
    def test_fortran(self):
        padding = "k = k + 1\n" * 500
        module = f"module m\ncontains\nsubroutine work(a, k)\nreal(8) :: a(:, :)\n{padding}a = a * a + 1\nend\nend"
        self.write("m.f90", module)
        program = """use habakkuk\nuse m\nreal(8), allocatable :: a(:, :)\ncharacter(9) :: name = 'Big one'
            n = 40 + command_argument_count()\nallocate(a(n, n), source=0d0)\nk = 0\ndo step = 1, 3
            CALL HK_Region_Begin( &\n 'Big one')\ncall work(a, k)\ncall hk_region_end('Big one', n * n)\nend do
            call hk_region_begin("sum")\ns = sum(a)\ncall hk_region_end("sum", size(a, kind=8))
            call hk_region_begin(name)\ncall hk_region_end(name, 0)\nend""".replace("\n", "\r\n").replace("step", "i")
        self.build(program.replace("'Big one'\r", "'made'\r"), "m.f90", name="p.f90", compiler="gfortran")
        regions = self.measure()
        self.assertEqual([(name, r["calls"]) for name, r in regions.items()], [("Big one", 3), ("sum", 1), ("made", 1)])
        self.assertEqual((regions["Big one"]["source"]["flops"], regions["sum"]["source"]["flops"]), (3200, 1600))
        self.call(
            "gfortran", "-DHABAKKUK_DISABLE", BUILD / "include/habakkuk/habakkuk.F90", "m.f90", "p.f90", "-o", "p"
        )
        self.assertEqual(self.measure(), {})


class ParallelTest(ProgramTest):
    def test_each_way_of_using_openmp_counts_the_work_once(self):
        team = "\n#pragma omp parallel\n{ long mine = 0;"
        body = (
            region("around", "#pragma omp parallel for\n" + AXPY) + team + region("whole", "#pragma omp for\n" + AXPY)
        )
        body += region("own", "#pragma omp for\nfor (long i = 0; i < n; i++) a[i] += 3 * b[i], mine++;", "mine")
        body += "long from = n * omp_get_thread_num() / 3, to = from + n / 3;"
        body += region("split", "for (long i = from; i < to; i++) a[i] += 3 * b[i];", "to - from") + "}"
        self.build(main(ARRAYS + body, "#include <omp.h>"), "-fopenmp")
        regions = self.measure("./p", 3000, OMP_NUM_THREADS="3")
        found = [(r["calls"], r["threads"], r["cores"], r["source"]["flops"]) for r in regions.values()]
        self.assertEqual(found, [(1, 1, 3, 6000)] + [(1, 3, 3, 6000)] * 3)

    @unittest.skipUnless(shutil.which("mpirun"), "no MPI")
    def test_ranks_merge_under_mpirun(self):
        self.build(main(ARRAYS + 'n /= 1 + atoi(getenv("OMPI_COMM_WORLD_RANK"));' + region("r", AXPY)))
        allowed = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
        merged = self.measure("mpirun", "--oversubscribe", "-n", 2, "./p", 1000, **allowed)["r"]
        self.assertEqual((merged["ranks"], merged["calls"], merged["source"]["flops"]), (2, 1, 1500))
        self.assertEqual((self.result["kernels"][0]["conditions"]["ranks"], self.notes), (2, ""))

    def merged(self, *changes):
        """A real record, with synthetic times."""
        self.build(main(region("r", "", 1)))
        self.call("./p", HABAKKUK_RECORDS=".")
        path = next(self.folder.glob("habakkuk-regions-*"))
        record = json.loads(path.read_text())
        path.unlink()
        for i, (seconds, change) in enumerate(changes):
            record["regions"][0]["total_ns"] = seconds * 10**9
            self.write(f"habakkuk-regions-{i}.json", json.dumps(record | change))
        self.result = json.loads(run("run", "--json", "--from", self.folder).stdout)
        return self.result["regions"][0]

    def test_imbalance_and_missing_ranks(self):
        merged = self.merged((1, {"rank": 0, "ranks": 3}), (3, {"rank": 2, "ranks": 3}))
        self.assertEqual((merged["seconds"]["total"], merged["imbalance"]["ranks"]), (3, 0.5))
        self.assertEqual(merged["seconds_by_rank"], {"0": 1, "2": 3})
        self.assertIn("only 2 of 3 ranks", self.result["notes"][0])

    def test_runs_one_after_another_add_up(self):
        merged = self.merged((1, {"started_us": 0, "ended_us": 5}), (3, {"started_us": 6, "ended_us": 9}))
        self.assertEqual((merged["seconds"]["total"], merged["calls"], merged["threads"]), (4, 2, 1))

    def test_cpu_and_gpu_points_share_a_report(self):
        from test_gpu_run import N, counts, synthetic_launch, synthetic_record

        self.build(main(ARRAYS + region("on the host", AXPY)))
        self.call("./p", 999, HABAKKUK_RECORDS=".")
        self.write("habakkuk-gpu-1.json", synthetic_record(synthetic_launch(counts=counts(dfma=N, dram=24 * N))))
        done = run("run", "--from", ".", "--machine", "zen3", "-o", "t.svg", "-o", "t.md", cwd=self.folder)
        self.assertEqual(done.returncode, 0, done.stderr)
        for text in done.stdout, (self.folder / "t.svg").read_text(), (self.folder / "t.md").read_text():
            self.assertRegex(text, "(?s)on the host.*triad")
        self.assertRegex((self.folder / "t.svg").read_text(), "(?s)GPU memory.*CPU memory")

    @unittest.skipUnless(shutil.which("nvcc") and not Path("/dev/nvidiactl").exists(), "no nvcc, or there is a GPU")
    def test_a_cuda_program_with_no_gpu_keeps_its_regions(self):
        kernel = "__global__ void k() {}"
        self.write(
            "p.cu", main(ARRAYS.replace("calloc", "(double *)calloc") + "k<<<1, 1>>>();" + region("r", AXPY), kernel)
        )
        self.call("nvcc", "p.cu", f"-I{BUILD}/include", BUILD / "lib/libhabakkuk.a", "-o", "p")
        self.assertEqual(self.measure("./p", 50)["r"]["source"]["flops"], 100)
        self.assertEqual(
            self.result["notes"], ["no CUDA kernel was seen, as this host has no NVIDIA GPU or no driver for it"]
        )


if __name__ == "__main__":
    unittest.main()
