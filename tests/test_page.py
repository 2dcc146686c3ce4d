"""The HTML report, as a reader uses it in Chromium."""

import base64
import json
import subprocess
import unittest

from browser import CHROMIUM, Browser
from common import ROOT, analyse
from test_regions import ARRAYS, AXPY, ProgramTest, main, region
from test_report import JACOBI, ODD, RELEASED, ResultsTest, crowd, needs_poppler

CLASSIC = ROOT / "kernels/classic"
NAMES = "#table tbody button"
CONTRAST = """(() => {
    const light = colour => colour.match(/[\\d.]+/g).slice(0, 3)
        .map(c => (c /= 255) < 0.04 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
        .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
    let under = node;
    while (getComputedStyle(under).backgroundColor === "rgba(0, 0, 0, 0)") under = under.parentElement;
    const ratio = light(getComputedStyle(node).color) / light(getComputedStyle(under).backgroundColor);
    return Math.max(ratio, 1 / ratio); })()"""


@unittest.skipUnless(CHROMIUM, "chromium is not installed")
class Page(ResultsTest, ProgramTest):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def show(self, *words, **view):
        self.succeed(words[0], "-o", "r.html", *words[1:])
        self.browser.open(self.folder / "r.html", **view)

    def tearDown(self):
        self.assertEqual(self.browser.faults(), [])

    def heading(self):
        return self.browser.each("article h2")[0]

    def card(self, title):
        """The cells of each row in a card of the details."""
        rows = "[...node.querySelectorAll('tbody tr')].map(row => [...row.cells].map(cell => cell.textContent))"
        return dict(self.browser.each(".card", f"[node.firstChild.textContent.split(',')[0], {rows}]"))[title]

    def choose(self, name, value):
        self.browser.each(name, f"(node.value = {json.dumps(value)}, node.dispatchEvent(new Event('input')))")

    def test_a_kernel_is_shown_in_full_from_the_one_file(self):
        self.show(JACOBI, "--machine=ivybridge")
        self.assertEqual(len(self.browser.seen("Network.requestWillBeSent")), 1)
        # Three adds share port 1; with the multiply, four loads and a store they take 9 cycles one after another.
        self.assertEqual(self.card("Source")[2][:6], ["6", "4", "4", "1", "3", "9"])
        self.assertIn(["1", "3", ""], self.card("Port pressure"))
        self.assertIn(["b", "written, unit", "8", "16", "16", "16"], self.card("Traffic"))
        self.assertEqual([row[1] for row in self.card("From the roof down")[:2]], ["30.8 GFLOP/s", "20.5 GFLOP/s"])
        self.assertEqual(self.browser.each(".graph text").count("+"), 3)
        self.assertIn("no aliasing", self.browser.each("article")[0])

    def test_the_mouse_hovers_and_picks(self):
        self.show(CLASSIC, "--machine=ivybridge")
        self.choose("#find", "gauss")
        self.browser.point_at("#marks .mark")
        self.assertRegex(self.browser.each("#tip:not([hidden])")[0], "gauss_seidel.*recurrence")
        self.browser.click("#marks .mark")
        self.assertEqual((self.heading(), self.browser.each(NAMES)), ("gauss_seidel", ["gauss_seidel"]))

    def test_levels_and_machines_can_be_chosen(self):
        self.show("report", *(self.save(f"{name}.json", JACOBI, machine=name) for name in ("ivybridge", "zen3")))
        self.assertEqual(len(self.card("In each result")), 2)
        self.browser.click("#levels input", 0)
        self.assertEqual(self.browser.each("[data-roof]", "node.dataset.roof"), ["L1", "memory"] * 2)
        self.browser.click("#machines input", 1)
        self.assertEqual([len(self.browser.each(part)) for part in ("[data-roof]", "#marks .mark", NAMES)], [2, 1, 1])
        self.choose("#at", "L1")
        self.assertIn("0.1", self.browser.each("#table td"))  # 4 FLOPs for 40 bytes

    def test_the_table_sorts(self):
        self.show(CLASSIC, "--machine=ivybridge")
        kernels = analyse(CLASSIC)["kernels"]
        ceilings = {kernel["function"]: kernel["ceiling"]["gflops"] for kernel in kernels}
        for is_descending in True, False:
            self.browser.click("#table th button", self.browser.each("#table th").index("Ceiling"))
            self.assertEqual(self.browser.each(NAMES), sorted(ceilings, key=ceilings.get, reverse=is_descending))

    def test_the_keyboard_reaches_every_kernel(self):
        self.show(self.write("k.c", crowd(40)), "--machine=ivybridge")
        first = self.heading()
        for place, key in ("#plot", "ArrowRight"), (NAMES, "End"):
            for _ in range(30):
                if not self.browser.each(f"{place}:focus"):
                    self.browser.press("Tab")
            self.browser.press(key)
            self.assertNotEqual(self.heading(), first)
        self.assertEqual(self.browser.each("#count"), ["31 to 40 of 40"])
        self.assertEqual(self.browser.each(f"{NAMES}:focus"), [self.heading()])
        last, address = self.heading(), self.browser.value("location.hash")
        self.browser.open(self.folder / "r.html", fragment=address)
        self.assertEqual(self.heading(), last)

    def test_it_is_legible_in_both_themes_and_fits_a_phone(self):
        backgrounds = set()
        for theme in "light", "dark":
            self.show(CLASSIC, "--machine=ivybridge", theme=theme, width=380)
            self.assertGreaterEqual(min(self.browser.each("p, td, th, dt, li, .link, .quiet, svg text", CONTRAST)), 4.5)
            self.assertGreaterEqual(min(self.browser.each("#plot .line, #plot .mark", CONTRAST)), 3)
            self.assertLessEqual(self.browser.value("document.documentElement.scrollWidth"), 380)
            backgrounds.add(self.browser.value("getComputedStyle(document.body).backgroundColor"))
        self.assertEqual(len(backgrounds), 2)

    @needs_poppler
    def test_a_short_report_prints_in_full(self):
        self.show(CLASSIC / "triad.c", "--machine=ivybridge", theme="dark")
        printed = self.write("r.pdf", base64.b64decode(self.browser.call("Page.printToPDF")["data"]))
        text = subprocess.run(["pdftotext", printed, "-"], capture_output=True, text=True).stdout
        self.assertEqual((text.count("Port pressure"), "Theme" in text), (2, False))

    def test_advice_is_listed_with_its_gain(self):
        result = analyse(JACOBI)
        advice = {"kind": "blocking", "summary": "Block i.", "detail": "By 512.", "lines": [5], "speed_up": 1.8}
        result["kernels"][0]["advice"] = [advice | {"changes_rounding": True, "rests_on": ["no overlap"]}]
        self.show("report", self.write("a.json", json.dumps(result)))
        self.assertRegex(self.browser.each("ol li")[0], r"1.8× Block i. \(line 5\)By 512.*rounding.*no overlap")
        self.assertIn("1.8×", self.browser.each("#table td"))

    def test_odd_names_and_source_stay_text(self):
        comment = "/* </script><!--<script> <img src=x> {{data}} */"
        self.write(f"{ODD}.c", JACOBI.read_text().replace("i++)", f"i++) {comment}"))
        self.succeed(f"{ODD}.c", "--machine=ivybridge", "-o", "a.json")
        self.show("report", "a.json", f"--label={ODD}")
        text = self.browser.each("main")[0]
        self.assertEqual((f"{ODD}.c:5" in text, comment in text, self.browser.each("img, i")), (True, True, []))
        self.assertEqual(self.browser.each("#results label")[0].strip(), ODD)

    def test_a_sweep_of_the_first_release_is_shown(self):
        self.show("report", RELEASED)
        self.assertEqual((self.browser.each("#plot-heading"), len(self.browser.each(NAMES))), (["Rate against nx"], 4))
        self.choose("#view", "roofline")
        self.assertEqual(len(self.browser.each("#marks .mark")), 4)
        self.assertIn("for (", self.card("Source")[0][-1])

    def test_a_sweep_with_no_flops_is_rated_in_iterations(self):
        source = self.write("k.c", "void f(int n, double *a) { for (int i = 0; i < n; i++) a[i] = 0; }")
        self.show(source, "--machine=zen3", "--set=n=100:100000:4")
        self.assertEqual(len(self.browser.each("#marks .mark")), 4)
        self.assertIn("Iterations a nanosecond", self.browser.each("#plot text"))

    def test_a_launch_leads_to_its_kernel(self):
        self.save_launch("gpu.json")
        self.show("report", "gpu.json")
        self.assertIn("134 GFLOP/s", self.browser.each("article")[0])  # 2**29 FLOPs in 4 ms
        self.browser.click("article .link")
        self.assertEqual(len(self.browser.each("article")), 1)
        self.assertEqual({row[2] for row in self.card("Accesses of a warp")}, {"coalesced"})

    def test_a_timed_function_is_shown(self):
        self.show("bench", CLASSIC / "triad.c", "--set=n=1000", "--machine=zen3")
        self.assertEqual((self.card("Work in a call")[0][1], len(self.browser.each("#marks .filled"))), ("2,000", 2))

    def test_a_lone_kernel_keeps_its_functions_warnings(self):
        result = json.loads(self.succeed("bench", CLASSIC / "dot.c", "--set=n=1000", "--machine=zen3", "--json"))
        result["functions"][0]["warnings"] = ["the time is in doubt"]
        path = self.write("a.json", json.dumps(result))
        self.show("report", path)
        self.assertIn("the time is in doubt", self.browser.each(".warning"))
        self.assertIn("dot(): the time is in doubt", self.succeed("report", path))
        self.assertIn("Port pressure", self.browser.each("h3"))

    def test_a_region_is_shown(self):
        self.build(main(ARRAYS + region("update", AXPY)))
        self.show("run", "--machine=ivybridge", "--", "./p", 999)
        self.assertEqual((self.heading(), self.card("Work in a call")[0][1]), ("update", "1,998"))

    def test_a_file_with_no_kernel_says_so(self):
        self.show(self.write("k.c", "int x;"), "--machine=zen3")
        self.assertEqual((self.browser.each("#count"), len(self.browser.each("[data-roof]"))), (["Nothing to list"], 4))
