"""habakkuk check as a team would use it: baselines, revisions, budgets, reports, and the examples for CI."""

import json
import os
import platform
import re
import shutil
import subprocess
import unittest
from pathlib import Path
from xml.etree import ElementTree

from common import PROGRAM, ROOT, FolderTest, run

SCALE = """\
void scale(long n, double *restrict a, const double *b, double s)
{
    for (long i = 0; i < n; i++)
        a[i] = s * b[i];
}
"""
DIVIDES = SCALE.replace("s * b[i]", "s / b[i]")
CLEAR = "void clear(long m, float *z)\n{\n    while (m--)\n        z[m] = 0;\n}\n"
BASELINE = ("src", "--baseline", "perf.json")


class CheckTest(FolderTest):
    def check(self, status, *words):
        done = run("check", *words, cwd=self.folder)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def start(self, text=SCALE, *words):
        self.write("src/k.c", text)
        self.check(0, *BASELINE, "--update", "--machine", "ivybridge", *words)

    def saved(self, name="perf.json"):
        return json.loads((self.folder / name).read_text())

    def git(self, *words, within="."):
        settings = ["-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
        done = subprocess.run(
            ["git", *settings, *words], cwd=self.folder / within, capture_output=True, text=True, check=True
        )
        return done.stdout.strip()

    def commit(self, within="."):
        for words in ["init"], ["add", "-A"], ["commit", "-m", "Change"]:
            self.git(*words, within=within)
        return self.git("rev-parse", "HEAD", within=within)


class Baselines(CheckTest):
    def test_the_cost_and_the_tolerance(self):
        """On Ivy Bridge a load and a store take one cycle, and a divide holds the divider for 14."""
        self.start(SCALE, "--set", "n=100")
        self.write("src/k.c", DIVIDES)
        self.assertIn("+1 divide at k.c:4, 14 more cycles on the divider", self.check(1, *BASELINE, "-o", "out.json"))
        expected = {"name": "core", "unit": "cycles", "before": 100, "after": 1400, "change": 13}
        self.assertEqual(self.saved("out.json")["findings"][0]["figures"], [expected])
        self.check(1, *BASELINE, "--tolerance", "1299")
        self.check(0, *BASELINE, "--tolerance", "1300%")
        self.check(0, *BASELINE, "--update")
        self.check(0, *BASELINE)
        self.assertEqual(self.saved()["kernels"][0]["conditions"]["set"], {"n": 100})

    def test_any_saved_result_is_a_baseline(self):
        self.write("src/k.c", SCALE)
        for words in (
            ["--set", "n=10:1000"],
            ["--threads", "2", "--cold", "--no-fma", "-ffast-math", "--assume-no-alias"],
            [],
        ):
            run("./src", "--machine", "zen3", "-o", "perf.json", *words, cwd=self.folder)
            self.assertIn("on zen3: 1 same", self.check(0, *BASELINE))
        early = self.saved()
        del early["machine"]["checksum"], early["kernels"][0]["in_call"], early["functions"][0]["calls"]
        self.write("perf.json", b"\xef\xbb\xbf" + json.dumps(early, indent=1).replace("\n", "\r\n").encode())
        self.check(0, *BASELINE)
        self.write("src/k.c", DIVIDES)
        self.check(1, *BASELINE)

    def test_an_update_is_sorted_and_keeps_what_it_does_not_cover(self):
        self.write("src/a.c", CLEAR)
        self.start()
        whole = (self.folder / "perf.json").read_text()
        for inputs in ["src/k.c", "src/a.c"], ["src/k.c"], ["src", "--function", "clear"]:
            self.assertNotIn("removed", self.check(0, *inputs, "--baseline", "perf.json", "--update"))
            self.assertEqual((self.folder / "perf.json").read_text(), whole)
        self.write("src/k.c", SCALE.replace("s * b[i]", "s * "))
        self.assertIn("left as it is", self.check(2, *BASELINE, "--update"))
        self.assertEqual((self.folder / "perf.json").read_text(), whole)

    def test_a_regression_is_followed_to_another_file_and_name(self):
        self.start()
        (self.folder / "src/k.c").unlink()
        self.write("src/moved.c", CLEAR + DIVIDES.replace("scale", "rescale"))
        said = self.check(1, *BASELINE)
        self.assertIn("src/moved.c:9: rescale: slower", said)
        self.assertIn("clear: new", said)

    def test_a_removed_function_is_listed(self):
        self.start(SCALE + CLEAR)
        self.write("src/k.c", SCALE)
        self.assertIn("clear: removed", self.check(0, *BASELINE))

    def test_overloads_are_told_apart(self):
        self.write("src/k.cpp", SCALE.replace("restrict", ""))
        self.start(CLEAR)
        self.write("src/k.cpp", (DIVIDES.replace("double", "float") + SCALE).replace("restrict", ""))
        self.assertIn("1 new, 2 same", self.check(0, *BASELINE))

    def test_internal_procedures_of_one_name_are_told_apart(self):
        host = "subroutine {}(a)\nreal a(9999)\ncall part\ncontains\nsubroutine part\na = {} a\nend subroutine\nend\n"
        self.write("src/k.f90", host.format("one", "3 *") + host.format("two", "3 /"))
        self.start()
        self.assertIn("3 same", self.check(0, *BASELINE))

    def test_callees(self):
        step = "void step(long n, double *a, double *b)\n{\n    scale(n, a, b, 2);\n}\n"
        self.start(SCALE + step, "--set", "n=1000")
        self.write("src/k.c", SCALE + step.replace("2);", "2);\n    scale(n, b, a, 3);"))
        self.assertIn("k.c:9: 2000 FLOPs in all, up from 1000", self.check(1, *BASELINE))
        self.write("src/k.c", SCALE + step.replace("scale(n, a, b, 2)", "for (long i = 0; i < n; i++) a[i] = 3 * b[i]"))
        self.assertIn("came from scale", self.check(0, *BASELINE))

    def test_a_count_that_became_unknown_leaves_it_undecided(self):
        self.start(SCALE.replace("i < n", "i < 100"))
        self.write("src/k.c", SCALE)
        self.assertIn("only single iterations are compared", self.check(3, *BASELINE))

    def test_a_fused_loop_is_not_taken_for_a_new_function_like_it(self):
        second = "    for (long i = 0; i < n; i++)\n        c[i] = s * d[i];\n"
        both = SCALE.replace("double s", "double s, double *restrict c, double *d")
        self.start(both.replace("}", second + "}"))
        self.write(
            "src/k.c",
            both.replace("b[i];", "b[i], c[i] = s * d[i];")
            + both.replace("scale", "other").replace("a[i] = s * b", "c[i] = s * d"),
        )
        self.assertIn("1 new, 1 same", self.check(0, *BASELINE))

    def test_a_divide_that_costs_nothing_is_noted(self):
        self.start(SCALE.replace("s * b[i]", "__builtin_exp(b[i])"))
        self.write("src/k.c", SCALE.replace("s * b[i]", "s / __builtin_exp(b[i])"))
        self.assertIn("which its other work hides", self.check(0, *BASELINE))

    def test_fusion_may_trade_traffic_at_one_cache_for_less_at_the_next(self):
        """Four rows of 8,008 bytes fit in 32 KiB, and five do not."""
        head = "void f(int n, double a[restrict][1001], double b[restrict][1001], double c[restrict][1001])\n{\n"
        loops = "for (int j = 1; j < 1000; j++) for (int i = 0; i < 1001; i++)\n"
        first, second = "b[j][i] = a[j - 1][i] + a[j][i] + a[j + 1][i];\n", "c[j][i] += b[j][i];\n"
        self.start(head + loops + first + loops + second + "}")
        self.write("src/k.c", head + loops + "{" + first + second + "}}")
        self.assertIn("L2 bytes +", self.check(0, *BASELINE))

    def test_work_between_loops_counts_where_the_sizes_are_given(self):
        nest = SCALE.replace("    for", "    for (int j = 0; j < 1000; j++, s = s * 2)\n    for")
        self.start(nest, "--set", "n=20")
        self.write("src/k.c", nest.replace("s * 2", "s * s / 3"))
        self.assertIn("22000 FLOPs in all, up from 21000", self.check(1, *BASELINE))

    def test_what_is_not_new_work(self):
        setup = (
            "void get(double *), note(void);\nvoid setup(double *c)\n{\n    get(c), note();\n    c[1] = 2 * c[0];\n}\n"
        )
        printing = "int puts(const char *);\n" + SCALE.replace(
            "b[i];", 'b[i];\n    for (; n > 0; n--) a[n] = s * puts("");'
        )
        for old, new in (
            (setup, setup.replace("2 * c[0]", "2 / c[0]")),
            (printing, printing.replace('puts("")', "a[n]")),
        ):
            self.start(old)
            self.write("src/k.c", new)
            self.assertIn(": same", self.check(0, *BASELINE))

    def test_a_loop_over_a_new_size_is_slower_only_if_it_repeats_the_work(self):
        self.start()
        repeated = SCALE.replace("long n,", "long n, long m,").replace(
            "    for", "    for (long j = 0; j < m; j++) for"
        )
        for status, text in (1, repeated.replace("] =", "] +=")), (3, repeated.replace("[i]", "[j * n + i]")):
            self.write("src/k.c", text)
            self.check(status, *BASELINE)

    def test_nothing_passes_in_silence(self):
        self.start()
        for text, words in [
            (SCALE.replace("s * b[i]", "s * "), "can no longer be analysed"),
            ("int puts(const char *);\n" + SCALE.replace("s * b[i]", 's * puts("")'), "can no longer be analysed"),
            ("double f(double);\n" + SCALE.replace("b[i]", "f(b[i])"), "the work in f() is not counted"),
            ("\0", "it is no longer found"),
            (CLEAR, "nothing to compare"),
        ]:
            with self.subTest(words):
                self.write("src/k.c", text)
                done = run("check", *BASELINE, cwd=self.folder)
                self.assertIn(done.returncode, (1, 3))
                self.assertIn(words, done.stdout)

    def test_other_conditions_leave_it_undecided(self):
        self.start(SCALE, "--set", "n=100")
        self.assertIn("differ in n", self.check(3, *BASELINE, "--set", "n=200"))
        self.assertIn("differ in threads", self.check(3, *BASELINE, "--threads", "2"))
        self.assertIn("another machine file", self.check(3, *BASELINE, "--machine", "zen3"))
        self.assertIn(
            "another machine file", self.check(3, *BASELINE, "--machine", self.machine_with_caches((16384, 8)))
        )

    def test_a_weighted_branch_that_moves_leaves_it_undecided(self):
        masked = DIVIDES.replace("a[i] =", "if (b[i] > 0) a[i] =")
        self.start(masked, "--taken", "4=0.1")
        self.check(0, *BASELINE)
        self.write("src/k.c", "\n" + masked)
        self.assertIn("--taken weights", self.check(3, *BASELINE))

    def test_compiled_code_is_compared_where_both_sides_have_it(self):
        self.start()
        result = self.saved()
        for name, compiler, bits, cycles in (
            ("perf", "gcc 12", 256, 0.5),
            ("scalar", "gcc 12", 0, 1),
            ("other", "clang 19", 0, 1),
        ):
            result["kernels"][0]["compiled"] = {"compiler": compiler, "vector_bits": bits, "cycles": cycles}
            self.write(f"{name}.json", json.dumps(result))
        said = self.check(1, "scalar.json", *BASELINE[1:])
        self.assertIn("lost vectorisation: the compiler makes scalar code at k.c:3, where it made 256-bit code", said)
        self.assertIn("compiled cycles +100%", said)
        self.assertIn("differ in compiler", self.check(3, "other.json", *BASELINE[1:]))

    @unittest.skipUnless(shutil.which("gcc") and platform.machine() == "x86_64", "needs gcc for x86-64")
    def test_a_baseline_of_compiled_code_catches_lost_vectorisation(self):
        self.start(SCALE, "--compiled")
        self.write("src/k.c", '__attribute__((optimize("no-tree-vectorize")))\n' + SCALE)
        self.assertIn("makes scalar code at k.c:4, where it made 256-bit code", self.check(1, *BASELINE))

    def test_bad_input(self):
        self.start()
        self.write("cut.json", (self.folder / "perf.json").read_text()[:500])
        self.write("other.json", '{"name": "package"}')
        self.write("new.json", '{"format": 2, "kernels": []}')
        for words, said in [
            (["src"], "nothing to check against"),
            (["src", "--baseline", "none.json"], "--update"),
            (["src", "--baseline", "cut.json"], "not JSON"),
            (["src", "--baseline", "other.json", "--update"], "not a result"),
            (["src", "--baseline", "new.json"], "upgrade"),
            (["lost.c", "--baseline", "perf.json"], "no such file"),
            ([*BASELINE, "--against", "HEAD"], "keep one"),
            ([*BASELINE, "--tolerance", "2,5"], "percentage"),
            ([*BASELINE, "--format", "tap"], "pick text"),
            ([*BASELINE, "--function", "scael"], "no function is named scael"),
            ([*BASELINE, "-o", "perf.json"], "reads this file"),
            ([*BASELINE, "-o", "out.svg"], ".md"),
            ([*BASELINE, "--budgets", "other.json"], "name is not a key"),
        ]:
            with self.subTest(said):
                self.assertIn(said, self.check(2, *words))
        self.assertEqual(self.saved("other.json"), {"name": "package"})


class Revisions(CheckTest):
    def test_the_work_tree_is_untouched(self):
        self.write("src/k.c", SCALE)
        self.write(".gitattributes", "src export-ignore\n")
        self.commit()
        self.write("src/k.c", DIVIDES)
        self.write("src/é new.c", CLEAR)
        files = {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}
        for source in "src", "./src/", self.folder / "src":
            self.assertIn("1 slower, 1 new", self.check(1, source, "--against", "HEAD"))
        self.assertEqual(run("check", ".", "--against", "HEAD", cwd=self.folder / "src").returncode, 1)
        self.assertEqual({path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}, files)
        self.assertIn("no revision", self.check(2, "src", "--against=--all"))

    def test_headers_are_those_of_the_revision(self):
        self.write("src/k.c", '#include "op.h"\n#include "made.h"\n' + SCALE.replace("s * b[i]", "s OP b[i]"))
        self.write("include/op.h", "#define OP *\n")
        self.write("build/made.h", "")
        self.write(".gitignore", "build\n")
        entry = {"directory": str(self.folder), "file": "src/k.c", "command": "cc -Iinclude -Ibuild -c src/k.c"}
        self.write("build/compile_commands.json", json.dumps([entry]))
        self.commit()
        self.write("include/op.h", "#define OP /\n")
        for words in ["src", "-Iinclude", "-I", self.folder / "build"], ["-p", "build"]:
            self.assertIn("+1 divide at k.c:6", self.check(1, *words, "--against", "HEAD"))
        self.assertTrue((self.folder / "build/made.h").exists())

    def test_submodules_are_those_of_the_revision(self):
        self.write("src/library/k.c", SCALE)
        self.commit("src/library")
        self.commit()
        self.write("src/library/k.c", DIVIDES)
        self.commit("src/library")
        self.check(1, "src", "--against", "HEAD")

    def test_a_renamed_size_keeps_its_value(self):
        self.write("src/k.c", SCALE)
        self.commit()
        self.write("src/k.c", re.sub(r"\bn\b", "count", SCALE))
        for name in "n", "count":
            self.assertIn("1 same", self.check(0, "src", "--against", "HEAD", "--set", f"{name}=100"))


class Budgets(CheckTest):
    def budget(self, *kernels, **others):
        return "--budgets", self.write("budgets.json", json.dumps({"kernels": kernels, **others}))

    def test_sizes_and_tolerances_by_function(self):
        words = self.budget(
            {"function": "scale", "file": "src/k.c", "set": {"n": 64}, "tolerance_percent": 2000},
            set={"n": 5, "m": 9},
            build=["make", "-j2"],
            run=["./model"],
        )
        self.start(SCALE + CLEAR, *words)
        self.assertEqual([kernel["iterations"] for kernel in self.saved()["kernels"]], [64, 9])
        self.check(0, *BASELINE)
        self.write("src/k.c", DIVIDES + CLEAR)
        self.check(0, *BASELINE, *words)
        self.check(1, *BASELINE)

    def test_limits(self):
        """A copy from memory reads 8 bytes, allocates 8 and writes 8 back."""
        self.write("src/k.c", SCALE)
        for status, function, limits in (
            (0, "scale", {"traffic.memory": 24}),
            (1, "scale", {"traffic.memory": 23}),
            (3, "scale", {"trafic": 1}),
            (3, "gone", {}),
        ):
            self.check(status, "src", *self.budget({"function": function, "at_most": limits}, machine="ivybridge"))
        self.assertIn("nothing to check", self.check(3, "src", *self.budget()))

    def test_floors(self):
        self.start()
        words = self.budget({"function": "scale", "least_percent_of_ceiling": 70})
        self.assertIn("is not checked", self.check(0, *BASELINE, *words))
        self.assertIn("is not checked", self.check(3, "src", *words))
        result = self.saved()
        for status, share in (0, 0.7), (1, 0.69):
            result["kernels"][0]["measured"] = {"share_of_ceiling": share}
            self.assertIn(
                f"{share:.0%} of its ceiling", self.check(status, self.write("timed.json", json.dumps(result)), *words)
            )
        result["functions"][0]["measured"] = result["kernels"][0].pop("measured")
        self.check(1, self.write("timed.json", json.dumps(result)), *words)


class Reports(CheckTest):
    def test_a_name_stays_text_in_every_format(self):
        name = "src/a|b,<c>&%.c"
        self.write(name, SCALE)
        self.start(CLEAR)
        self.write(name, DIVIDES)
        said = self.check(1, *BASELINE, "--format", "github", "-o", "out.md", "-o", "out.xml", "-o", "out.json")
        self.assertTrue(said.startswith("::error file=src/a|b%2C<c>&%25.c,line=4,title=scale%3A slower"), said)
        self.assertIn("| slower | scale | src/a\\|b,\\<c\\>\\&%.c:4 | +1,300% |", (self.folder / "out.md").read_text())
        suite = ElementTree.parse(self.folder / "out.xml").find("testsuite")
        self.assertEqual((suite.get("tests"), suite.get("failures")), ("2", "1"))
        self.assertEqual(
            [(case.get("file"), len(case.findall("failure"))) for case in suite], [(name, 1), ("src/k.c", 0)]
        )
        self.assertEqual(self.saved("out.json")["check"]["verdict"], "regression")
        self.check(0, "src", "--baseline", "out.json")

    def test_a_trend_follows_a_renamed_function(self):
        for name, text in ("v1", SCALE), ("v2", DIVIDES), ("v3", DIVIDES.replace("scale", "rescale")):
            run(self.write("k.c", text), "--machine", "ivybridge", "-o", self.folder / f"{name}.json")
        pictures = ["-o", "trend.svg"] if shutil.which("gnuplot") else []
        self.check(0, "--trend", "v1.json", "v2.json", "v3.json", "-o", "trend.gp", *pictures)
        self.assertIn("1 1 1 NaN\n2 14 1 NaN\n3 14 1 NaN\n", (self.folder / "trend.gp").read_text())
        for picture in pictures[1:]:
            self.assertLessEqual(
                {"v1", "v3", "rescale"}, set(ElementTree.parse(self.folder / picture).getroot().itertext())
            )


class Examples(CheckTest):
    """Runs the commands of each example as its service would."""

    def shell(self, command, **variables):
        path = f"{Path(PROGRAM).resolve().parent}:{os.environ['PATH']}"
        environment = {**os.environ, "PATH": path, **variables}
        return subprocess.run(
            ["bash", "-ec", command], cwd=self.folder, env=environment, capture_output=True, text=True
        )

    def run_example(self, name, pattern):
        self.write("src/k.c", SCALE)
        variables = {"CI_MERGE_REQUEST_DIFF_BASE_SHA": self.commit(), "GITHUB_STEP_SUMMARY": "summary"}
        self.write("src/k.c", DIVIDES)
        self.commit()
        return [
            self.shell(command, **variables) for command in re.findall(pattern, (ROOT / "docs/ci" / name).read_text())
        ]

    def test_github(self):
        gate, summary = self.run_example("github.yml", r"run: (.*)")
        self.assertEqual((gate.returncode, summary.returncode), (1, 0))
        self.assertIn("::error file=src/k.c,line=4,", gate.stdout)
        self.assertIn("+1 divide", (self.folder / "summary").read_text())

    def test_gitlab(self):
        (gate,) = self.run_example("gitlab.yml", r"script:\n +- (.*)")
        self.assertEqual(gate.returncode, 1)
        self.assertIn("+1 divide", ElementTree.parse(self.folder / "habakkuk.xml").find(".//failure").text)

    @unittest.skipUnless(shutil.which("ctest"), "needs ctest")
    def test_ctest(self):
        self.write("src/k.c", SCALE)
        example = (ROOT / "docs/ci/ctest.cmake").read_text()
        self.write(
            "CMakeLists.txt", f"cmake_minimum_required(VERSION 4.4)\nproject(Model NONE)\nenable_testing()\n{example}"
        )
        test = "ctest --test-dir build --output-on-failure"
        self.assertEqual(
            self.shell(f"cmake -G Ninja -B build; cmake --build build -t perf-baseline; {test}").returncode, 0
        )
        self.write("src/k.c", DIVIDES)
        self.assertIn("+1 divide", self.shell(test).stdout)
