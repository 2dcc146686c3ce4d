"""Directives, patches and races.

In tests/cases/directives, a comment on each loop gives its directive after `=>`, or a part of the reason that it has
none after `left:`. A comment on a faulty directive gives each fault's kind and variable after `race:`."""

import os
import re
import shutil
import subprocess

from common import ROOT, FolderTest, analyse, run

CASES = ROOT / "tests/cases/directives"
COPY = "double a[9000], b[9000];\nvoid f(int n)\n{\n\tfor (int i = 0; i < n; i++) /* é */\n\t\ta[i] = b[i];\n}"
FILL = "subroutine f(a, n)\nreal a(n) ! é\n\tdo i = 1, n\n\t\ta(i) = 0\n\tend do\nend"


def comments(path, mark):
    lines = enumerate(path.read_text().splitlines(), 1)
    return {number: found[1] for number, line in lines if (found := re.search(f"(?://|!) {mark} (.*)", line))}


class Directives(FolderTest):
    def apply(self, folder=None):
        subprocess.run(
            ["git", "apply", "--whitespace=nowarn", self.folder / "p.patch"], cwd=folder or self.folder, check=True
        )

    def check_case(self, name, model="openmp"):
        source = self.write(name, (CASES / name).read_bytes())
        loops = analyse(source, "--directives", model, "-o", self.folder / "p.patch")["directives"]
        self.assertEqual(
            {loop["line"]: loop["directive"] for loop in loops if loop["directive"]}, comments(source, "=>")
        )
        reasons = {loop["line"]: loop["reason"] for loop in loops if not loop["directive"]}
        self.assertEqual(reasons.keys(), comments(source, "left:").keys())
        for line, words in comments(source, "left:").items():
            with self.subTest(line=line):
                self.assertIn(words, reasons[line])
        self.apply()
        compiler = "cc" if name.endswith(".c") else "gfortran"
        if not shutil.which(compiler):
            self.skipTest(f"needs {compiler}")
        subprocess.run([compiler, "-w", f"-f{model}", "-c", name], cwd=self.folder, check=True)
        self.assertNotIn("races", analyse(source))
        return source.read_text()

    def test_c(self):
        self.check_case("loops.c")

    def test_free_form(self):
        lines = [line.strip() for line in self.check_case("loops.f90").splitlines() if "!$omp end" in line]
        self.assertEqual(lines, ["!$omp end do nowait", "!$omp end do", "!$omp end do nowait", "!$omp end parallel"])

    def test_fixed_form(self):
        lines = [line for line in self.check_case("loops.f").splitlines() if line.startswith("!$OMP")]
        self.assertLessEqual(max(map(len, lines)), 72)
        self.assertEqual(lines[-1], "!$OMP& the_third_long_name)")

    def test_openacc_in_c(self):
        self.check_case("data.c", "openacc")

    def test_openacc_in_fortran(self):
        self.assertIn("!$acc data copyin(b) copy(a)\n", self.check_case("data.f90", "openacc"))

    def test_races(self):
        for name in ["races.c", "races.f90"]:
            found = {(race["line"], f"{race['kind']} {race['variable']}") for race in analyse(CASES / name)["races"]}
            expected = comments(CASES / name, "race:").items()
            self.assertEqual(found, {(line, fault) for line, faults in expected for fault in faults.split("; ")})
        self.assertRegex(run(CASES / "races.c").stdout, r"Races +\S*races.c:8:\s+threads\s+share")

    def test_only_the_promise_of_no_overlap_stands_for_proof(self):
        source = self.write(
            "k.c",
            "void f(int nx, int x0, int ny, int stride, int width, double *a, double *b) {\n"
            "for (int j = 0; j < ny; j++)\n for (int i = x0; i <= nx; i++) a[j * (nx + 2) + i] = b[i];\n"
            "for (int j = 0; j < ny; j++)\n for (int i = 0; i < width; i++) a[j * stride + i] += b[i];\n}\n",
        )
        self.assertFalse(any(loop["directive"] for loop in analyse(source, "--directives=openmp")["directives"]))
        rows, _, windows, _ = analyse(
            source, "--directives=openmp", "--assume-no-alias", "--set=stride=64", "--set=width=8"
        )["directives"]
        self.assertEqual(rows["rests_on"], ["the subscripts of a staying inside rows of length nx+2"])
        self.assertIsNone(windows["directive"])

    def test_a_patch_keeps_every_byte_of_files_as_people_save_them(self):
        files = {}
        for extension, text, line in [("c", COPY, "\t#pragma omp parallel for"), ("f90", FILL, "\t!$omp parallel do")]:
            patched = re.sub("\n\t(?=for|do)", f"\n{line}\n\t", text)
            for name, ending, last, encoding in [
                ("plain", "\n", "\n", "utf-8"),
                ("two words", "\r\n", "\r\n", "utf-8-sig"),
                ('a "quote\\', "\r\n", "", "latin-1"),
                ("océan\tdeep", "\n", "", "utf-8"),
            ]:
                before, after = ((each.replace("\n", ending) + last).encode(encoding) for each in (text, patched))
                files[self.write(f"src/{name}.{extension}", before)] = before, after
        self.assertEqual(run("src", "src/plain.c", "-o", "p.patch", cwd=self.folder).returncode, 0)
        self.assertEqual({path: path.read_bytes() for path in files}, {path: both[0] for path, both in files.items()})
        self.apply()
        self.assertEqual({path: path.read_bytes() for path in files}, {path: both[1] for path, both in files.items()})

    def test_a_patch_applies_in_a_folder_of_a_repository_and_from_outside(self):
        source = self.write("tree/src/k.c", COPY)
        subprocess.run(["git", "init", "-q", self.folder / "tree"], check=True)
        (self.folder / "elsewhere").mkdir()
        for folder in [source.parent, self.folder / "elsewhere"]:
            source.write_text(COPY)
            report = run(os.path.relpath(source, folder), "-o", self.folder / "p.patch", cwd=folder).stdout
            self.assertIn(f"in {source.parent.resolve()} ", " ".join(report.split()))
            self.apply(source.parent)
            self.assertIn("#pragma omp", source.read_text())

    def test_with_no_parallel_loop_the_patch_is_empty(self):
        source = self.write("k.c", COPY.replace("b[i]", "a[i + 1]"))
        self.assertIn("a patch is empty", run(source, "-o", self.folder / "p.diff").stdout)
        self.assertEqual((self.folder / "p.diff").read_bytes(), b"")

    def test_directives_are_only_found_when_asked_for(self):
        source = self.write("k.c", COPY)
        self.assertNotIn("directives", analyse(source))
        done = run(source, "--directives", "cuda")
        self.assertEqual(
            (done.returncode, done.stderr), (2, "habakkuk: error: --directives is cuda; give openmp or openacc\n")
        )
