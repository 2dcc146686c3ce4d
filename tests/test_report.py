"""`habakkuk report`, the cost of each line, and the static plots and tables."""

import csv
import json
import re
import shutil
import subprocess
import unittest
import xml.etree.ElementTree as xml
from itertools import combinations

from common import ROOT, FolderTest, analyse, run
from test_gpu_run import N, counts, synthetic_launch, synthetic_record

JACOBI = ROOT / "kernels/classic/jacobi.c"
RELEASED = ROOT / "tests/records/result-0.1.0.json"
SVG = "{http://www.w3.org/2000/svg}"
ODD = "=a'b\"<i>&#x`touch x`_1_|@x{\\N}"
needs_gnuplot = unittest.skipUnless(shutil.which("gnuplot"), "gnuplot is not installed")
needs_poppler = unittest.skipUnless(shutil.which("pdftotext"), "poppler-utils is not installed")


def crowd(count):
    """Kernels in two tight clusters, many of them at one and the same point."""
    bodies = ["b[i] + c[i]", "b[i] * c[i] + 1", "b[i] * c[i] + 1", "b[i] * c[i] + d[i] * 3"]
    head = "(int n, double *restrict a, double *b, double *c, double *d)"
    return "".join(
        f"void kernel_{k}{head} {{\n for (int i = 0; i < n; i++) a[i] = {bodies[k % 4]}; }}\n" for k in range(count)
    )


class ResultsTest(FolderTest):
    def succeed(self, *words):
        done = run(*words, cwd=self.folder)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout

    def save(self, name, *words, machine="ivybridge"):
        return self.write(name, json.dumps(analyse(*words, machine=machine)))

    def save_launch(self, name):
        record = self.write("record.json", synthetic_record(synthetic_launch(counts=counts(dfma=N, dram=24 * N))))
        self.succeed("run", "--from", record, ROOT / "kernels/gpu/classic.cu", "-o", name)

    def read(self, name):
        return (self.folder / name).read_text()


class Costs(FolderTest):
    def test_each_line_has_its_own_work(self):
        source = """static double cube(double x) { return x * x * x; }
            void f(int n, double *restrict a, const double *b, const double *c) {
                for (int i = 0; i < n; i++) {
                    double s = b[i] + c[i];
                    double t = s / (b[i] + c[i] + 1);
                    a[i] = cube(t);
                } }"""
        kernel = analyse(self.write("k.c", source), "--function=f", machine="ivybridge-paper")["kernels"][0]
        costs = {cost["line"]: cost for cost in kernel["source"]["costs"]}
        # The paper's machine: a divide takes 8 cycles and a multiply 1 on port 0; an add 1 on port 1; loads none.
        figures = {
            line: [cost[key] for key in ("flops", "loads", "stores", "serial", "ports")] for line, cost in costs.items()
        }
        self.assertEqual(figures, {1: [2, 0, 0, 2, 2], 4: [1, 2, 0, 1, 0], 5: [2, 0, 0, 9, 8], 6: [0, 0, 1, 0, 0]})
        self.assertIn("x * x * x", costs[1]["text"])

    def test_the_lines_add_up_to_the_kernel(self):
        for machine in "zen3", "h100":
            for kernel in analyse(ROOT / "kernels/nemolite2d", ROOT / "kernels/classic", machine=machine)["kernels"]:
                for key in "flops", "loads", "stores", "serial", "ports":
                    whole = (kernel | kernel["cycles"])[key]
                    self.assertAlmostEqual(sum(cost[key] for cost in kernel["source"]["costs"]), whole, 2)


class Merging(ResultsTest):
    def test_two_machines_keep_their_own_figures(self):
        paths = [self.save(f"{name}.json", JACOBI, machine=name) for name in ("ivybridge", "zen3")]
        saved = [json.loads(path.read_text()) for path in paths]
        merged = json.loads(self.succeed("report", *paths, "--json", "-o", "t.csv", "-o", "t.md", "--dag", "g.dot"))
        self.assertEqual([each["machine"] for each in merged["results"]], [each["machine"] for each in saved])
        self.assertEqual(
            merged["kernels"], [each["kernels"][0] | {"result": each["machine"]["name"]} for each in saved]
        )
        self.assertEqual(
            [
                (row["result"], row["machine"], float(row["ceiling.gflops"]))
                for row in csv.DictReader(self.read("t.csv").splitlines())
            ],
            [(each["machine"]["name"],) * 2 + (each["kernels"][0]["ceiling"]["gflops"],) for each in saved],
        )
        self.assertIn("\n| zen3 | zen3 | ", self.read("t.md"))
        self.assertEqual(re.findall(r'label="(\w+): jacobi', self.read("g.dot")), ["ivybridge", "zen3"])

    def test_the_table_puts_the_same_code_together(self):
        paths = [self.save(f"{name}/r.json", self.write(f"{name}/k.c", crowd(2))) for name in ("old", "new")]
        rows = re.findall(r"^(\w+), k.c:\d+ \[(.*?)\]", self.succeed("report", *paths), re.M)
        self.assertEqual(rows, [(f"kernel_{k}", f"{name}/r") for k in (0, 1) for name in ("old", "new")])

    def test_a_merged_result_merges_again_and_labels_stay_apart(self):
        path = self.save("a.json", JACOBI)
        self.succeed("report", path, path, "--label=gcc", "--label=clang", "-o", "both.json")
        merged = json.loads(self.succeed("report", "both.json", path, path, "--json"))
        self.assertEqual([kernel["result"] for kernel in merged["kernels"]], ["gcc", "clang", "a", "a (2)"])
        done = run("check", JACOBI, "--baseline", self.folder / "both.json")
        self.assertEqual((done.returncode, "merged" in done.stderr), (2, True))

    def test_launches_and_kernels_share_a_table(self):
        self.save_launch("gpu.json")
        self.succeed("report", "gpu.json", self.save("cpu.json", JACOBI), "-o", "t.csv")
        rows = csv.DictReader(self.read("t.csv").splitlines())
        self.assertEqual(
            [(row["machine"], row["function"], row["seconds.mean"], row["flops"]) for row in rows],
            [("h100", "triad", "0.004", ""), ("ivybridge", "jacobi", "", "4")],
        )

    def test_kernels_can_be_picked(self):
        path = self.save("a.json", self.write("k.c", crowd(3)))
        for option in "--function=kernel_1", "--line=4":
            kernels = json.loads(self.succeed("report", path, path, option, "--json"))["kernels"]
            self.assertEqual([kernel["function"] for kernel in kernels], ["kernel_1"] * 2)

    def test_a_result_of_the_first_release_opens_whole(self):
        text = RELEASED.read_text()
        as_saved_on_windows = self.write("r.json", "\ufeff" + text.replace("\n", "\r\n"))
        for path in RELEASED, as_saved_on_windows:
            self.assertEqual(json.loads(self.succeed("report", path, "--json")), json.loads(text))
        self.assertRegex(
            self.succeed("report", RELEASED), r"(?s)jacobi.c:5, nx = 10,000  .*dot.c:5, nx = 100 \*.*\n\* A size"
        )

    def test_bad_input_is_named_and_nothing_is_written(self):
        good = self.save("good.json", JACOBI)
        text, result = good.read_text(), json.loads(good.read_text())
        kept = self.write("kept.html", "earlier")
        for words, message in [
            ([], "no result is named"),
            (["none.json"], "check the path"),
            ([good, self.write("cut.json", text[:900])], "cut.json:1: error: it is not JSON"),
            ([self.write("new.json", json.dumps({"format": 2}))], "upgrade habakkuk"),
            ([ROOT / "machines/zen3.json"], "not a result"),
            ([self.write("list.json", "[]")], "not a result"),
            ([self.write("m.json", json.dumps(result | {"machine": {"name": "m"}}))], "peak_gflops"),
            ([self.write("k.json", json.dumps(result | {"kernels": [3]}))], "kernels[0]"),
            ([good, good, "--label=one"], "one --label for each"),
            ([good, "--function=absent"], "nothing is named absent"),
            ([good, "--line=99"], "line 99"),
            ([good, "-o", good], "to be read"),
            ([good, "--threads=2"], "habakkuk report --help"),
        ]:
            with self.subTest(message):
                done = run("report", *words, "-o", kept, cwd=self.folder)
                self.assertEqual((done.returncode, done.stdout), (2, ""))
                self.assertIn(message, done.stderr)
        self.assertEqual((kept.read_text(), good.read_text()), ("earlier", text))


@needs_gnuplot
class Plots(ResultsTest):
    def texts(self, name):
        texts = xml.parse(self.folder / name).iter(f"{SVG}text")
        return ["".join(text.itertext()).strip().replace("\u2060", "") for text in texts]

    def words_apart(self, name):
        """Checks the boxes that Poppler finds for the words of a PDF."""
        page = subprocess.run(["pdftotext", "-bbox", name, "-"], cwd=self.folder, capture_output=True, text=True).stdout
        width, height = map(float, re.search(r'<page width="(.*?)" height="(.*?)"', page).groups())
        found = re.findall(r'<word xMin="(.*?)" yMin="(.*?)" xMax="(.*?)" yMax="(.*?)">(.*?)<', page)
        words = [(*map(float, box), text) for *box, text in found]
        for word in words:
            self.assertTrue(0 <= word[0] and word[2] <= width and 0 <= word[1] and word[3] <= height, word)
        for a, b in combinations(words, 2):
            self.assertFalse(a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3], (a, b))
        return [word[4] for word in words]

    @needs_poppler
    def test_thirty_labels_in_tight_clusters_do_not_collide(self):
        self.succeed(self.write("k.c", crowd(30)), "--machine=zen3", "-o", "r.pdf")
        words = self.words_apart("r.pdf")
        self.assertLessEqual({f"{k}{colon}" for k in range(1, 31) for colon in ("", ":")}, set(words))

    @needs_poppler
    def test_nor_do_those_of_several_machines_or_of_a_sweep(self):
        source = self.write("k.c", crowd(10).replace("kernel_1(", f"{'W' * 200}("))
        names = ["haswell", "icelake", "zen2", "zen3", "zen4", "h100"]
        paths = [self.save(f"{name}.json", source, machine=name) for name in names]
        self.succeed("report", *paths, "-o", "all.pdf")
        self.succeed("report", *paths, "--function=kernel_2", "-o", "one.pdf")
        self.succeed(ROOT / "kernels/classic/heat3d.c", "--machine=zen3", "--set=n=4:2000", "-o", "sweep.pdf")
        self.assertEqual(self.words_apart("all.pdf").count("peak"), len(names))
        self.assertGreaterEqual(self.words_apart("one.pdf").count("kernel_2,"), 1)
        self.assertIn("planes", self.words_apart("sweep.pdf"))

    def test_each_machine_has_its_roofs(self):
        paths = [self.save(f"{name}.json", JACOBI, machine=name) for name in ("ivybridge", "h100")]
        self.succeed("report", *paths, "-o", "r.svg")
        expected = {"ivybridge peak 30.8", "ivybridge memory, 19.3 GB/s", "h100 memory, 3,352 GB/s", "jacobi, line 5"}
        self.assertLessEqual(expected, set(self.texts("r.svg")))

    def test_sweeps_of_one_size_share_a_plot(self):
        now = self.save("now.json", JACOBI, "--set=ny=1000", "--set=nx=100:10000:3", machine="zen3")
        self.succeed("report", RELEASED, now, "--function=jacobi", "-o", "r.svg")
        self.assertLessEqual({"nx", "jacobi, line 5 [result-0.1.0]", "jacobi, line 5 [now]"}, set(self.texts("r.svg")))

    def test_the_script_draws_the_same_plot_and_can_be_edited(self):
        self.succeed(JACOBI, "--machine=ivybridge", "-o", "r.gp", "-o", "r.svg")
        self.write("edited.gp", re.sub(r'^title = ".*"', 'title = "Figure 3"', self.read("r.gp"), flags=re.M))
        for name in "r", "edited":
            subprocess.run(
                ["gnuplot", "-d", "-e", f"file='{name}-again.svg'", f"{name}.gp"], cwd=self.folder, check=True
            )
        self.assertEqual(self.read("r-again.svg"), self.read("r.svg"))
        self.assertIn("Figure 3", self.texts("edited-again.svg"))

    @needs_poppler
    def test_odd_names_stay_text_in_every_format(self):
        self.write(f"{ODD}.c", "void _f_(int n, double *restrict _a_) { for (int i = 0; i < n; i++) _a_[i] *= 3; }")
        self.succeed(f"{ODD}.c", "--machine=ivybridge", "-o", "a.json", "-o", "a.svg")
        self.assertIn(f"_f_, {ODD}.c:1 on ivybridge", self.texts("a.svg"))
        outputs = [f"--output=r.{kind}" for kind in ("json", "csv", "md", "svg", "png", "pdf", "gp")]
        graphs = [f"--dag=g.{kind}" for kind in ("dot", "svg", "png", "pdf")]
        self.succeed("report", "a.json", f"--label={ODD}", *outputs, *graphs)
        self.assertIn(f"_f_, {ODD}.c:1 [{ODD}]", self.succeed("report", "r.json"))
        row = next(csv.DictReader(self.read("r.csv").splitlines()))
        self.assertEqual((row["result"], row["file"], row["function"]), (f"'{ODD}", f"'{ODD}.c", "_f_"))
        cells = self.read("r.md").splitlines()[2].split(" | ")
        self.assertEqual(re.sub(r"\\(.)", r"\1", cells[2]), f"{ODD}.c")
        self.assertNotRegex(re.sub(r"\\.", "", cells[2] + cells[3]), "[`<_|&]")
        self.assertIn(ODD, self.texts("r.svg"))
        self.assertLessEqual({f"{ODD}: _f_, {ODD}.c:1", "_a_[i]"}, set(self.texts("g.svg")))
        for name in "r.pdf", "g.pdf":
            text = subprocess.run(["pdftotext", name, "-"], cwd=self.folder, capture_output=True, text=True).stdout
            self.assertIn(ODD, text.replace("\u2060", ""))
        self.assertFalse((self.folder / "x").exists())
