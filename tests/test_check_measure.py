"""habakkuk check --measure. The work that is added is so large that no load on the machine can hide it."""

import json
import shutil
import unittest

from common import run
from test_check import CheckTest
from test_regions import BUILD

# The analysis cannot see what the macro costs, so only a measurement finds it.
SCALE = """\
#include <unistd.h>
void scale(long n, double *restrict a, const double *b)
{
    for (long i = 0; i < n; i++)
        a[i] = 2 * b[i];
    WAIT;
}
"""
PROGRAM = """\
#include <habakkuk.h>
#include <unistd.h>
int main(void)
{
    HK_REGION_BEGIN("wait");
    usleep(%d);
    HK_REGION_END("wait", 1);
    HK_REGION_BEGIN("%s");
    HK_REGION_END("%s", 1);
}
"""
MEASURE = ("--against", "HEAD", "--measure", "--machine", "ivybridge", "-o", "out.json")


class Measured(CheckTest):
    def measured(self):
        return {each["function"]: each for each in self.saved("out.json")["findings"] if each["layer"] == "measured"}

    def test_a_slower_function_is_found_at_the_same_sizes(self):
        self.write("src/k.c", SCALE.replace("WAIT", ""))
        self.commit()
        self.write("src/k.c", SCALE.replace("WAIT", "usleep(3000)").replace("long n", "long count").replace("< n", "< count"))
        self.assertIn("pairs of runs", self.check(1, "src", *MEASURE))
        finding = self.measured()["scale"]
        self.assertEqual(finding["verdict"], "slower")
        self.assertLess(finding["interval"][0], finding["change"])
        self.assertEqual(self.git("status", "--porcelain"), "M src/k.c\n?? out.json")

    @unittest.skipUnless(shutil.which("gfortran"), "no gfortran")
    def test_each_side_is_built_with_its_own_modules(self):
        self.write("src/k.f90", "subroutine k(n, a)\nuse knobs\nreal a(n)\ndo i = 1, n\na(i) = i\nend do\nif (broken) error stop\nend")
        knobs = "module knobs\nlogical, parameter :: broken = .%s.\nend"
        self.write("src/knobs.f90", knobs % "false")
        self.commit()
        self.write("src/knobs.f90", knobs % "true")
        self.assertIn("it was not timed: cannot bench k(): it stopped the program", self.check(3, "src", *MEASURE))

    def test_regions_of_the_users_own_program(self):
        build = ["cc", "p.c", f"-I{BUILD}/include", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lhabakkuk", "-o", "p"]
        self.write("app/budgets.json", json.dumps({"build": build, "run": ["./p"]}))
        self.write("app/k.c", SCALE.replace("WAIT", ""))
        self.write("app/p.c", PROGRAM % (1, "old", "old"))
        self.commit()
        self.write("app/p.c", PROGRAM % (30000, "new", "new"))
        self.check(1, "app/k.c", "--budgets", "app/budgets.json", *MEASURE)
        verdicts = {name: each["verdict"] for name, each in self.measured().items()}
        self.assertEqual(verdicts, {"wait": "slower", "old": "removed", "new": "new"})
        self.write("app/p.c", "not C")
        self.assertIn("cc: error:", self.check(2, "app/k.c", "--budgets", "app/budgets.json", *MEASURE))

    def test_what_it_needs(self):
        self.write("src/k.c", SCALE.replace("WAIT", ""))
        self.assertIn("give it --against", self.check(2, "src", "--measure", "--baseline", "perf.json"))
        self.write("budgets.json", json.dumps({"kernels": [{"function": "scale", "least_percent_of_ceiling": 1}]}))
        done = run("check", "src", "--measure", "--budgets", "budgets.json", cwd=self.folder)
        self.assertEqual(done.returncode, 2)
        self.assertIn("run `habakkuk machine` first", done.stderr)

    def test_a_floor_is_held_against_this_hosts_ceiling(self):
        self.write("src/k.c", SCALE.replace("WAIT", "usleep(3000)"))
        budget = {"function": "scale", "set": {"n": 100}, "least_percent_of_ceiling": 50}
        self.write("budgets.json", json.dumps({"kernels": [budget]}))
        with self.host_machine():
            self.assertIn("under its floor of 50%", self.check(1, "src", "--measure", "--budgets", "budgets.json"))
