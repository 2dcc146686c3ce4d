"""Advice: its gains against hand derivations on Ivy Bridge, and what must not be offered.

With 256-bit vectors, an element takes 7 cycles to divide in double precision and 1.75 in single, 0.5 to store, and
0.25 to load, add or multiply. A scalar add has a latency of 3, pow takes 50 cycles, sin 45 and exp 16."""

import itertools
import random
import re

from common import ROOT, FolderTest, analyse, run

IN_L1 = ["--set", "n=1000"]
# Each loop takes 4 cycles to start.
START = 4 / 1000


class AdviceTest(FolderTest):
    def advice(self, source, *words, name="k.c", kernel=0):
        if name.endswith(".c"):
            source = "#include <math.h>\n" + source
        found = analyse(self.write(name, source), *words)["kernels"][kernel]["advice"]
        self.assertEqual(found, sorted(found, key=lambda each: -each["speed_up"]))
        return {each["kind"]: each for each in found}

    def loop(self, body, *words, real="double"):
        return self.advice(
            f"void f(int n, {real} c, const {real} *restrict x, const {real} *restrict y, {real} *restrict z) {{\n"
            f"for (int i = 0; i < n; i++) {{\n{body}\n}} }}",
            *words,
        )

    def nest(self, body, *words, outer="int i = 1; i < n - 1; i++", inner="int j = 1; j < n - 1; j++"):
        return self.advice(
            "double f(int n, double a[n][n], double b[n][n], double *x) { double s = 0;\n"
            f"for ({outer})\nfor ({inner}) {{ {body} }}\nreturn s; }}",
            *words,
        )

    def assert_gain(self, advice, expected):
        self.assertAlmostEqual(advice["speed_up"], expected, delta=0.006 + 0.005 * expected)


class Arithmetic(AdviceTest):
    def test_an_invariant_divisor_leaves_the_store(self):
        advice = self.loop("z[i] = x[i] / c;", *IN_L1)["division"]
        self.assert_gain(advice, (7 + START) / (0.5 + START))
        self.assertEqual((advice["lines"], advice["changes_rounding"], advice["rests_on"]), ([4], True, []))
        self.assertIn("reciprocal of c ", advice["summary"])

    def test_a_shared_divisor_leaves_one_division(self):
        advice = self.loop("double d = y[i];\nz[i] = x[i] / d + c / d + (x[i] + 1) / y[i];", *IN_L1)["division"]
        self.assert_gain(advice, 3)

    def test_a_division_in_a_callee(self):
        source = """static double scaled(double x, double c) { return x / c; }
            void f(int n, double c, double *x) { for (int i = 0; i < n; i++) x[i] = scaled(x[i], c); }"""
        self.assertEqual(self.advice(source, *IN_L1)["division"]["lines"], [2])

    def test_divisions_that_stay(self):
        self.assertEqual(self.loop("z[i] = x[i] / y[i];", *IN_L1), {})
        self.assertEqual(self.loop("z[i] = x[i] / 4;", *IN_L1), {})
        for flags in ["-O3 -ffast-math", "-O3 -freciprocal-math"]:
            self.assertEqual(self.loop("z[i] = x[i] / c;", *IN_L1, "--cflags", flags), {})

    def test_a_division_that_memory_hides(self):
        """Four streams are read at 15.7 GB/s, which is 7.8 cycles."""
        self.assertNotIn("division", self.loop("z[i] = (x[i] + y[i] + y[i + n]) / c;", "--set", "n=10000000"))

    def test_a_cube(self):
        advice = self.loop("z[i] = pow(x[i], 3);", *IN_L1)["power"]
        self.assert_gain(advice, 50 / (0.5 + START))
        self.assertIn("x[i]*x[i]*x[i] for pow(x[i], 3)", advice["summary"])

    def test_powers_that_stay(self):
        for exponent in ["2", "c", "1.3", "100"]:
            self.assertEqual(self.loop(f"z[i] = pow(x[i], {exponent});", *IN_L1), {})
        self.assertEqual(self.loop("z[i] = pow(x[i], 3);", *IN_L1, "--cflags", "-Ofast"), {})

    def test_fortran_is_answered_in_fortran(self):
        source = "subroutine f(n, x)\nreal(8) :: x(n)\ndo i = 1, n\nx(i) = x(i)**{}\nend do\nend"
        advice = self.advice(source.format("3.0d0"), *IN_L1, name="k.f90")["power"]
        self.assertEqual((advice["summary"], advice["lines"]), ("Write x(i)**3 with an integer exponent.", [4]))
        self.assertEqual(self.advice(source.format("3"), *IN_L1, name="k.f90"), {})

    def test_a_double_constant_among_floats(self):
        advice = self.loop("z[i] = 0.1 * x[i] / y[i];", *IN_L1, real="float")["precision"]
        self.assert_gain(advice, (7 + START) / (1.75 + START))
        self.assertIn("0.1f", advice["summary"])
        self.assertIn("sinf", self.loop("z[i] = sin(x[i]);", *IN_L1, real="float")["precision"]["summary"])

    def test_double_precision_that_is_meant(self):
        self.assertEqual(self.loop("z[i] = (double)x[i] * x[i] / y[i];", *IN_L1, real="float"), {})
        self.assertEqual(self.loop("double t = x[i] * 0.1; z[i] = t / y[i];", *IN_L1, real="float"), {})


class Hoisting(AdviceTest):
    STEPS = """void f(int n, int steps, double *restrict x, double *restrict z) {{
        for (int t = 0; t < steps; t++) {{
            for (int i = 0; i < n; i++) z[i] += {};
            {}
        }} }}"""

    def test_a_table_is_filled_once(self):
        """Ten steps take 45 cycles each; or 45 once, and then 0.5 each."""
        advice = self.advice(self.STEPS.format("sin(2 * x[i])", ""), *IN_L1, "--set", "steps=10")["hoisting"]
        self.assertAlmostEqual(advice["speed_up"], 450 / 50, delta=0.1)
        self.assertEqual(advice["summary"], "Work out sin(2*x[i]) once, before the loop at line 3.")
        self.assertFalse(advice["changes_rounding"])

    def test_what_the_time_loop_changes_stays(self):
        for term, after in [("sin(x[i] + t)", ""), ("sin(z[i])", ""), ("sin(x[i])", "x[t] = 0;")]:
            self.assertEqual(self.advice(self.STEPS.format(term, after), *IN_L1), {})

    def test_an_unseen_callee_is_named(self):
        advice = self.advice("void tick(void);" + self.STEPS.format("sin(x[i])", "tick();"), *IN_L1)["hoisting"]
        self.assertEqual(advice["rests_on"], ["tick() not changing x"])

    def test_the_time_loop_of_a_caller(self):
        source = """void step(int n, const double *x, double *z) {{ for (int i = 0; i < n; i++) z[i] += exp(x[i]); }}
            void all(int n, double *a, double *b) {{ for (int t = 0; t < 99; t++) {{ step(n, a, b); {} }} }}"""
        advice = self.advice(source.format(""), *IN_L1)["hoisting"]
        self.assertEqual(advice["summary"], "Work out exp(x[i]) once, before the loop at line 3 of all().")
        for more in ["step(n, b, a);", "a[t] = 1;"]:
            self.assertEqual(self.advice(source.format(more), *IN_L1), {})

    def test_a_call_that_errno_keeps_in_the_loop(self):
        self.assert_gain(self.loop("z[i] = x[i] * exp(c);", *IN_L1)["hoisting"], 16 / (0.5 + START))
        self.assertEqual(self.loop("z[i] = x[i] * exp(c);", *IN_L1, "-fno-math-errno"), {})
        self.assertEqual(self.loop("z[i] = x[i] * sin(c);", *IN_L1), {})

    def test_a_coriolis_term(self):
        (advice,) = analyse(ROOT / "kernels/nemolite2d/momentum.c", machine="zen3")["kernels"][0]["advice"]
        self.assertEqual(advice["rests_on"], ["grid->latitude_u staying the same from call to call"])


class Vectors(AdviceTest):
    SUM = "double f(int n, double *x) {{ double s = 0, t;\n{}\nfor (int i = 0; i < n; i++) {{ {} }} return s; }}"

    def test_a_sum_gains_its_lanes(self):
        advice = self.advice(self.SUM.format("", "t = x[i]; s += t;"), *IN_L1)["reduction"]
        self.assertAlmostEqual(advice["speed_up"], 4, delta=0.03)
        self.assertIn("#pragma omp simd reduction(+:s) private(t) ", advice["summary"])
        self.assertTrue(advice["changes_rounding"])

    def test_chains_that_stay(self):
        for body in ["s = 0.5 * s + x[i];", "s += x[i]; x[i] = s;", "s += x[i]; x[i + 8] = x[i];"]:
            self.assertEqual(self.advice(self.SUM.format("", body), *IN_L1), {})
        self.assertEqual(self.advice(self.SUM.format("#pragma omp simd reduction(+:s)", "s += x[i];"), *IN_L1), {})
        self.assertEqual(self.advice(self.SUM.format("", "s += x[i];"), *IN_L1, "-ffast-math"), {})

    def test_restrict_is_for_what_the_compiler_will_not_test(self):
        """Four stores and four loads make 6 + 16 pairs. Scalar code divides in 14 cycles."""
        kernels = analyse(ROOT / "kernels/advice/restrict.c", "--set", "n=100")["kernels"]
        (advice,) = kernels[0]["advice"]
        self.assertAlmostEqual(advice["speed_up"], 2, delta=0.02)
        self.assertIn(" 22 pairs", advice["detail"])
        self.assertIn("no aliasing", advice["rests_on"][0])
        self.assertEqual(kernels[1]["advice"], [])

    def test_one_pair_is_tested_at_o3_alone(self):
        source = "void f(int n, double *x, double *z) { for (int i = 0; i < n; i++) z[i] = 3 * x[i]; }"
        self.assertEqual(self.advice(source, *IN_L1), {})
        self.assertEqual(self.advice(source, *IN_L1, "--cflags=-O2")["restrict"]["summary"], "Declare z restrict.")


class Nests(AdviceTest):
    def test_the_gain_is_that_of_the_swapped_source(self):
        for name, size in [("interchange.c", "n=1000"), ("padding.c", "n=1"), ("array_of_structs.c", "n=9000000")]:
            first, *_, last = analyse(ROOT / "kernels/advice" / name, "--set", size)["kernels"]
            before, after = (kernel["prediction"]["seconds_per_iteration"] for kernel in (first, last))
            self.assertEqual(first["advice"][0]["kind"], name[:-2])
            self.assert_gain(first["advice"][0], before / after)

    def test_a_sum_over_both_loops_is_rounded_otherwise(self):
        self.assertTrue(self.nest("s += a[j][i];", "-ffast-math")["interchange"]["changes_rounding"])
        self.assertFalse(self.nest("x[i] += a[j][i];")["interchange"]["changes_rounding"])

    def test_aliasing_is_named(self):
        (condition, *_) = self.nest("a[j][i] = b[j][i] + 1;")["interchange"]["rests_on"]
        self.assertEqual(condition, "no aliasing: a not overlapping another array")
        self.assertEqual(
            self.nest("a[j][i] = 2 * b[j][i];", *IN_L1, "--assume-no-alias")["interchange"]["rests_on"], []
        )

    def test_nests_that_keep_their_order(self):
        for body in [
            "a[j][i] = a[j + 1][i - 1] + 1;",
            "s = 0.5 * s + a[j][i];",
            "*x++ = a[j][i] + b[j][i];",
            "if (a[j][i] < 0) break; b[j][i] = 1;",
            "a[i][j] += 1;",
        ]:
            self.assertNotIn("interchange", self.nest(body), body)
        self.assertNotIn("interchange", self.nest("a[j][i] += 1;", inner="int j = 0; j < i; j++"))

    def test_a_long_function_is_answered_as_a_short_one(self):
        """Its trials leave the other loops out, but not what stands in a change's way."""
        source = """double f(int n, double a[n][n], double *x, double c) {{ double most = 0;
            for (int i = 0; i < n; i++) {{ {} for (int j = 0; j < n; j++) a[j][i] += 1; }}
            for (int i = 0; i < n; i++) most = fmax(most, x[i] / c + x[i] / 3);
            {} return most; }}"""
        others = "for (int i = 0; i < n; i++) x[i] = 0;" * 8
        for kernel, kind in enumerate(["interchange", "division"]):
            short, long = (self.advice(source.format("", rest), kernel=kernel)[kind] for rest in ["", others])
            self.assert_gain(long, short["speed_up"])
        self.assertEqual(self.advice(source.format("if (i) a[0][i] = a[n - 1][i - 1];", others)), {})

    def test_what_the_compiler_swaps(self):
        source = """double a[900][900], b[900][900];
            void f(void) { for (int i = 0; i < 900; i++) for (int j = 0; j < 900; j++) a[j][i] = b[j][i] + 1; }"""
        self.assertEqual(self.advice(source), {})
        self.assertIn("interchange", self.advice(source, "--cflags=-O2"))

    def test_blocking_restores_a_layer_condition(self):
        """Three planes of 18 MB do not fit; with 128 rows of each, two of the five streams go. The rows at the
        edges of a block, and the first two of ten planes, are a little more."""
        sizes = ["--set", "n=1500", "--set", "planes=12"]
        advice = analyse(ROOT / "kernels/advice/blocking.c", *sizes)["kernels"][0]["advice"][0]
        self.assertEqual((advice["kind"], advice["lines"]), ("blocking", [4, 5]))
        self.assertLess(4 * advice["block_size"] * 1500 * 8, 10 << 20)
        self.assertAlmostEqual(advice["bytes_saved"], 16 - 1.6, delta=0.5)

    def test_rows_are_not_cut_short(self):
        self.assertNotIn("blocking", self.nest("b[i][j] = a[i - 1][j] + a[i + 1][j];", "--set", "n=3000"))


class Data(AdviceTest):
    def test_streaming_saves_the_write_allocate(self):
        advice = self.loop("z[i] = x[i] + c * y[i];")["streaming_stores"]
        self.assertEqual((advice["bytes_saved"], advice["lines"]), (8, [4]))
        self.assert_gain(advice, (32 / 19.3) / (24 / 19.3))
        self.assertEqual(advice["rests_on"], ["the sizes being as large as assumed"])

    def test_stores_that_should_not_stream(self):
        self.assertEqual(self.loop("z[i] = x[i] + c * y[i];", "--set", "n=100000"), {})
        self.assertEqual(self.loop("z[i] = x[i] + c * y[i];", "--streaming-stores"), {})
        for body in ["z[i] += c * x[i];", "z[2 * i] = c * x[i];", "z[i] = x[i];", "if (x[i] > 0) z[i] = c * x[i];"]:
            self.assertEqual(self.loop(body), {}, body)

    def test_two_components_of_eight(self):
        """A line is read and written back, where 16 bytes read and 8 written would do."""
        source = """subroutine f(n, p)
            type particle
              real(8) :: x, y, z, u, v, w, m, q
            end type
            type(particle) :: p(n)
            do i = 1, n
              p(i)%x = p(i)%x + p(i)%u
            end do
            end"""
        advice = self.advice(source, name="k.f90")["array_of_structs"]
        self.assertEqual(advice["bytes_saved"], 128 - 24)
        self.assert_gain(advice, 128 / 24)

    def test_members_behind_a_pointer(self):
        """The first line of each is read and written back, where 48 bytes read and 24 written would do."""
        source = """struct particle { double x[3], v[3], other[10]; };
            void f(int n, struct particle *p) { for (int i = 0; i < n; i++) {
                struct particle *q = &p[i];
                for (int d = 0; d < 3; d++) q->x[d] += q->v[d]; } }"""
        self.assertEqual(self.advice(source)["array_of_structs"]["bytes_saved"], 64 + 64 - 72)

    def test_a_list_of_points(self):
        source = "void f(int n, int *k, double *x, double *z) {{ for (int i = 0; i < n; i++) {} }}"
        advice = self.advice(source.format("z[k[i]] = 2 * x[k[i]];"), *IN_L1)["direct_addressing"]
        self.assertIn("k giving consecutive elements", advice["rests_on"][0])
        for body in ["z[k[i]] += x[i];", "for (int j = k[i]; j < k[i + 1]; j++) z[i] += x[k[j]];"]:
            self.assertNotIn("direct_addressing", self.advice(source.format(body), *IN_L1))


class Fusion(AdviceTest):
    def pair(self, first, second, between=""):
        return self.advice(
            "void g(void); void f(int n, double *restrict x, double *restrict y) { double s = 0;\n"
            f"for (int i = 1; i < n; i++) {first}\n{between}\nfor (int i = 1; i < n; i++) {second} }}"
        )

    def test_the_second_sweep_goes(self):
        """24 bytes in each loop; together x and y are read and written once."""
        advice = self.pair("x[i] += y[i];", "y[i] *= x[i];")["fusion"]
        self.assertEqual((advice["bytes_saved"], advice["lines"], advice["changes_rounding"]), (16, [3, 5], False))
        self.assert_gain(advice, 48 / 32)

    def test_a_long_procedure_keeps_its_shapes(self):
        source = (ROOT / "kernels/advice/fusion.f90").read_text()
        others = "do i = 1, n\nh(i, 1) = 0\nend do\n" * 8
        for text in [source, source.replace("end subroutine", others + "end subroutine")]:
            advice = self.advice(text, name="k.f90")["fusion"]
            self.assertEqual(advice["bytes_saved"], 48 - 32)
            self.assertIn("1 iteration behind", advice["summary"])

    def test_loops_that_stay_apart(self):
        for parts in [
            ("x[i] += y[i];", "y[i] *= x[i + 1];"),
            ("x[i] += y[i - 1];", "y[i] *= x[i];"),
            ("s += x[i];", "x[i] *= s;"),
            ("x[i] += s;", "s += x[i];"),
            ("x[i] += y[i];", "y[i] *= x[i];", "x[3] = 0;"),
            ("x[i] += y[i];", "y[i] *= x[i];", "g();"),
        ]:
            self.assertNotIn("fusion", self.pair(*parts), parts)


def execute(steps):
    """What each element ends up as, after statements that each make one from another."""
    memory = {}
    for label, target, source in steps:
        memory[target] = hash((label, memory.get(source, source)))
    return memory


class AgainstExecution(AdviceTest):
    """Advice to reorder is given exactly when running the iterations in the new order gives the same result."""

    POINTS = range(2, 9)

    def test_interchange(self):
        offsets = list(itertools.product(range(-2, 3), repeat=2))
        source = "".join(
            f"void f{number}(int n, double a[n][n]) {{ for (int i = 2; i < n - 2; i++)"
            f" for (int j = 2; j < n - 2; j++) a[j][i] = a[j + {dj}][i + {di}] + 1; }}\n"
            for number, (dj, di) in enumerate(offsets)
        )
        kernels = analyse(self.write("k.c", source), "--set", "n=9001")["kernels"]
        for (dj, di), kernel in zip(offsets, kernels, strict=True):
            steps = [(0, (j, i), (j + dj, i + di)) for i in self.POINTS for j in self.POINTS]
            is_offered = any(each["kind"] == "interchange" for each in kernel["advice"])
            is_legal = execute(steps) == execute(sorted(steps))
            self.assertTrue(is_legal or not is_offered, (dj, di))
            # With (0, -1), the new inner loop would be one chain, and gain nothing.
            self.assertTrue(is_offered or not is_legal or (dj, di) == (0, -1), (dj, di))

    def test_fusion_takes_the_least_lag(self):
        choose = random.Random(1)
        cases = [[(name, choose.randint(-2, 1)) for name in choose.choice(["abba", "abab", "abbb"])] for _ in range(30)]
        nest = "for (int j = 2; j < n - 2; j++) for (int i = 0; i < n; i++) {}[j + {}][i] = {}[j + {}][i] + 1;\n"
        source = "".join(
            f"void f{number}(int n, double a[n][n], double b[n][n]) {{\n"
            f"{nest.format(*rows[0], *rows[1])}{nest.format(*rows[2], *rows[3])}}}\n"
            for number, rows in enumerate(cases)
        )
        kernels = analyse(self.write("k.c", source))["kernels"][::2]
        for rows, kernel in zip(cases, kernels, strict=True):
            steps = [
                ((body, j), *((name, j + dj) for name, dj in rows[2 * body : 2 * body + 2]))
                for body in (0, 1)
                for j in self.POINTS
            ]
            legal = [
                lag
                for lag in range(3)
                if execute(steps) == execute(sorted(steps, key=lambda step: step[0][1] + lag * step[0][0]))
            ]
            offered = [
                re.search(r"(\d) iterations? behind|$", each["summary"])[1] or "0"
                for each in kernel["advice"]
                if each["kind"] == "fusion"
            ]
            self.assertEqual(list(map(int, offered)), legal[:1], rows)


class Reports(AdviceTest):
    KERNEL = ROOT / "kernels/advice/division.c"

    def test_the_terminal_report(self):
        text = " ".join(run(self.KERNEL, "--machine", "ivybridge", *IN_L1).stdout.split())
        self.assertRegex(text, r"Advice [\d.]+x faster: Multiply by the reciprocals of dx and dy .* Line 6\. ")
        self.assertEqual(text.count("Changes the rounding."), 1)

    def test_baselines_hold_none(self):
        baseline = self.folder / "baseline.json"
        done = run("check", self.KERNEL, "--machine", "ivybridge", *IN_L1, "--baseline", baseline, "--update")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertNotIn("reciprocal", baseline.read_text())
