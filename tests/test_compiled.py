"""--compiled. A stand-in for the compiler prints assembly whose cycles can be worked out by hand; the real compilers
are asked only for what their flags dictate."""

import json
import platform
import shutil
import unittest

from common import CLANG, HAS_MCA, FolderTest, analyse, kernels_by_function, run

IS_X86 = platform.machine() == "x86_64"
SIZE = "--set=n=1000000"


def loop(statement):
    """The loop is at line 3, and its statement at line 4."""
    return f"""void f(long n, double *a, double *b, double s)
{{
    for (long i = 1; i < n; i++)
        {statement};
}}"""


class Listings(FolderTest):
    """Skylake-SP starts two loads, a store and four instructions in a cycle. An add, a multiply or an FMA takes 4
    cycles, and a 256-bit divide holds the divider for 8."""

    def kernel(self, source, *loops, machine="skylake-sp", words=()):
        text = '\t.file 1 "k.c"\nf:\n\t.loc 1 1\n'
        for number, body in enumerate(loops):
            text += f".L{number}:\n\t.loc 1 4\n" + "".join(f"\t{line}\n" for line in body) + "\t.loc 1 3\n"
            text += (
                f"\tcmp\tx3, x4\n\tbne\t.L{number}\n" if "x3" in body[-1] else f"\tcmpq %rax, %rcx\n\tjne .L{number}\n"
            )
        self.write("k.s", text + "\tret\n")
        compiler = self.write("cc", '#!/bin/sh\nfor last; do :; done\ncp "$(dirname "$0")/k.s" "$last"\n')
        compiler.chmod(0o755)
        result = analyse(self.write("k.c", source), "--compiled", "--cc", compiler, SIZE, *words, machine=machine)
        return result["kernels"][0]

    def assert_made(self, kernel, bits, iterations, cycles, bound):
        compiled = kernel["compiled"]
        self.assertEqual((compiled["vector_bits"], compiled["pass"]["iterations"]), (bits, iterations))
        self.assertAlmostEqual(compiled["cycles"], cycles, delta=0.03 * cycles)
        self.assertEqual((compiled["bound"], kernel["prediction"]["vector_bits"]), (bound, bits))
        self.assertEqual(kernel["prediction"]["cycles"]["core"], compiled["cycles"])

    VECTOR = ["vdivpd (%rsi,%rax), %ymm0, %ymm1", "vmovupd %ymm1, (%rdi,%rax)", "addq $32, %rax"]
    SCALAR = ["vdivsd (%rsi,%rax), %xmm0, %xmm1", "vmovsd %xmm1, (%rdi,%rax)", "addq $8, %rax"]

    def test_the_main_loop_is_not_its_remainder(self):
        for loops in ([self.VECTOR, self.SCALAR], [self.SCALAR, self.VECTOR]):
            self.assert_made(self.kernel(loop("a[i] = s / b[i]"), *loops), 256, 4, 8 / 4, "ports")

    def test_a_row_that_is_shorter_than_a_vector_runs_scalar(self):
        kernel = self.kernel(loop("a[i] = s / b[i]"), self.VECTOR, self.SCALAR, words=["--set=n=3"])
        self.assertEqual(kernel["compiled"]["vector_bits"], 0)

    def test_vector_code_behind_a_test_that_fails_is_passed_over(self):
        kernel = self.kernel(loop("a[i] = s / a[i - 1]"), self.VECTOR, self.SCALAR)
        self.assertEqual(kernel["compiled"]["vector_bits"], 0)

    def test_an_unrolled_sum_is_one_chain(self):
        body = [f"vaddsd {8 * i}(%rax), %xmm0, %xmm0" for i in range(4)] + ["addq $32, %rax"]
        self.assert_made(self.kernel(loop("s += b[i]; *a = s"), body), 0, 4, 4, "recurrence")

    def test_a_chain_through_memory_waits_for_the_store(self):
        """A load takes 5 cycles, and one from a store a cycle more."""
        body = ["vmulsd -8(%rax), %xmm0, %xmm1", "vmovsd %xmm1, (%rax)", "addq $8, %rax"]
        self.assert_made(self.kernel(loop("a[i] = s * a[i - 1]"), body), 0, 1, 4 + 6, "recurrence")

    def test_the_costlier_arm_is_taken_unless_the_user_says_otherwise(self):
        body = ["vmovsd (%rsi,%rax), %xmm1", "jb .Lskip", *self.SCALAR[:2], ".Lskip:", "addq $8, %rax"]
        source = loop("if (b[i] > 0) a[i] = s / b[i]")
        self.assertAlmostEqual(self.kernel(source, body)["compiled"]["cycles"], 4, delta=0.1)
        self.assertLess(self.kernel(source, body, words=["--taken=4=0"])["compiled"]["cycles"], 1.5)

    def test_arm(self):
        """On Neoverse V2 an FMA takes 4 cycles."""
        body = ["ldr\tq1, [x1], 16", "fmla\tv0.2d, v1.2d, v1.2d", "add\tx3, x3, 2"]
        kernel = self.kernel(loop("s += b[i] * b[i]; *a = s"), body, machine="neoverse-v2")
        self.assert_made(kernel, 128, 2, 4 / 2, "recurrence")

    @unittest.skipUnless(HAS_MCA, "needs llvm-mca")
    def test_llvm_mca_prices_what_the_machine_file_does_not(self):
        """A shuffle across lanes has only port 5."""
        shuffles = [f"vpermpd $27, %ymm1, %ymm{2 + i}" for i in range(8)]
        kernel = self.kernel(loop("a[i] = s * b[i]"), ["vmulpd (%rsi,%rax), %ymm0, %ymm1", *shuffles, *self.VECTOR[1:]])
        self.assert_made(kernel, 256, 4, 8 / 4, "ports")
        self.assertEqual(kernel["compiled"]["pass"]["busiest_port"], "5")

    def test_what_cannot_be_known_is_null_with_the_reason(self):
        source = loop("a[i] = s / b[i]")
        for loops, machine, cause in [
            ([], "skylake-sp", "no loop of the assembly"),
            ([["call mystery@PLT", *self.SCALAR]], "skylake-sp", "calls mystery"),
            ([[line.replace("ymm", "zmm").replace("$32", "$64") for line in self.VECTOR]], "haswell", "512-bit"),
        ]:
            kernel = self.kernel(source, *loops, machine=machine)
            self.assertIsNone(kernel["compiled"])
            self.assertIn(cause, kernel["compiled_unknown"])
            self.assertEqual(
                kernel["prediction"], analyse(self.folder / "k.c", SIZE, machine=machine)["kernels"][0]["prediction"]
            )


C_KERNELS = """#include <math.h>
static inline double twice(double x) { return 2 * x; }
static void first(int n, double *restrict a, const double *restrict b)
{
    for (int i = 0; i < n; i++)
        a[i] = twice(b[i]);
    for (int i = 1; i < n; i++)
        a[i] += twice(a[i - 1]);
}
void single(int n, float *restrict a, const float *restrict b)
{
    for (int i = 0; i < n; i++)
        a[i] = b[i] + 1;
}
void clear(int n, double *a)
{
    for (int i = 0; i < n; i++)
        a[i] = 0;
}
void exponential(int n, double *a)
{
    for (int i = 0; i < n; i++)
        a[i] = exp(a[i]);
}
void caller(double *a, double *b) { first(2, a, b); }
"""


@unittest.skipUnless(IS_X86 and HAS_MCA, "needs x86-64 and llvm-mca")
class Compilers(FolderTest):
    def compiled(self, path, *words, machine="haswell"):
        return analyse(path, "--compiled", SIZE, *words, machine=machine)

    def test_c_and_cxx(self):
        for compiler, name in [("gcc", "k.c"), (CLANG, "k.c"), ("g++", "k.cpp")]:
            with self.subTest(compiler):
                if not compiler or not shutil.which(compiler):
                    self.skipTest(f"needs {compiler or 'clang'}")
                source = (
                    C_KERNELS
                    if name == "k.c"
                    else C_KERNELS.replace("restrict", "__restrict").replace("static void", "void")
                )
                result = self.compiled(
                    self.write(name, source), "--cc", compiler, "--cflags=-O3 -march=haswell -fno-unroll-loops"
                )
                scaled, chain, single, clear, exponential = (kernel["compiled"] for kernel in result["kernels"])
                made = [(own["vector_bits"], own["pass"]["iterations"]) for own in (scaled, chain, single, exponential)]
                self.assertEqual(made, [(256, 4), (0, 1), (256, 8), (0, 1)])
                self.assertEqual(
                    (chain["bound"], clear["call"], scaled["compiler"]), ("recurrence", "memset", compiler)
                )

    def test_a_vector_loop_that_is_written_out_is_not_called_scalar(self):
        source = """void k(int m, double a[100][12], double b[100][12], int w) {
            for (int j = 1; j < m; j++)
                for (int i = 1; i < w - 1; i++)
                    a[j][i] = b[j][i - 1] + b[j][i + 1] + b[j - 1][i]; }"""
        (kernel,) = self.compiled(self.write("k.c", source), "--set=w=12", "--set=m=100")["kernels"]
        self.assertNotEqual((kernel["compiled"] or {}).get("vector_bits"), 0)

    def test_the_flags_are_the_machine_s_unless_the_user_gives_some(self):
        path = self.write("k.c", C_KERNELS)
        for words, flags, bits in [
            ([], "-O3 -march=haswell", 256),
            (["--cflags=-O3"], "-O3", 128),
            (["--cflags=-O1"], "-O1", 0),
        ]:
            compiled = kernels_by_function(self.compiled(path, "--cc=gcc", *words))["single"]["compiled"]
            self.assertEqual((compiled["flags"], compiled["vector_bits"]), (flags, bits))

    @unittest.skipUnless(shutil.which("gfortran"), "needs gfortran")
    def test_fortran_with_its_modules_writes_nothing(self):
        self.write("lib/kinds.f90", "module kinds\ninteger, parameter :: wp = 8\nend\n")
        path = self.write(
            "k.f90",
            "subroutine f(n, a, b)\nuse kinds\nreal(wp) :: a(:), b(:)\n"
            "do i = 1, n\n  a(i) = 3 * b(i) &\n    + 1\nend do\nend\n",
        )
        before = sorted(self.folder.rglob("*"))
        done = run(path.name, "-Ilib", "--compiled", "--json", "--machine=haswell", SIZE, cwd=self.folder)
        compiled = json.loads(done.stdout)["kernels"][0]["compiled"]
        self.assertEqual((compiled["vector_bits"], compiled["pass"]["iterations"]), (256, 4))
        self.assertEqual(sorted(self.folder.rglob("*")), before)

    @unittest.skipUnless(CLANG, "needs clang")
    def test_a_cross_compiler(self):
        path = self.write("k.c", loop("a[i] = s * b[i]"))
        compiled = self.compiled(path, "--cc", f"{CLANG} --target=aarch64-linux-gnu", machine="neoverse-v2")
        self.assertEqual(compiled["kernels"][0]["compiled"]["vector_bits"], 128)
        self.assertIn("cross-compiler", run(path, "--compiled", "--cflags=-O2", "--machine=neoverse-v2").stderr)

    def test_the_report_steps_down_from_the_roof(self):
        report = run(self.write("k.c", loop("a[i] = s * b[i]")), "--compiled", "--cc=gcc", "--machine=haswell").stdout
        self.assertIn("by gcc -O3 -march=haswell: 256-bit code, 4 iterations in a pass", report)
        self.assertRegex(report, r"machine's roof\n.*ceiling in the core.*\n.*compiler made.*\n.*memory allows")

    def test_a_compiler_that_fails_is_quoted_and_the_analysis_stands(self):
        path = self.write("k.c", loop("a[i] = s * b[i]"))
        for words, cause in [(["--cc=no-such-cc"], "--cc"), (["--cc=gcc", "--cflags=-fbogus"], "-fbogus")]:
            done = run(path, "--compiled", "--json", *words)
            (kernel,) = json.loads(done.stdout)["kernels"]
            self.assertEqual((done.returncode, kernel["compiled"], kernel["flops"]), (2, None, 1))
            self.assertIn(cause, done.stderr)
