"""The mini-apps, under every recipe that can run here. The checksums are those of stfc/PSycloneBench's programs."""

import json
import math
import os
import subprocess
from pathlib import Path

from common import PROGRAM, FolderTest, run

BIN = Path(PROGRAM).parent
PUBLISHED = {
    ("nemolite2d", 64, 100): {"u": 3.2370096793847711, "v": 35.690020318336927},
    ("nemolite2d", 64, 2000): {"u": 596.04623079704686, "v": 993.06050965958389},
    ("shallow", 64, 100): {"p": 204799999.9999990, "u": 1628.449604477358, "v": 1628.449604477358},
    ("shallow", 128, 2000): {"p": 819200000.0, "u": 3258.842842531370, "v": 3258.842842531414},
}
TOLERANCE = {"nemolite2d": 1e-11, "shallow": 1e-12}


def app(name, *words, threads=1):
    settings = {"OMP_NUM_THREADS": str(threads), "OMP_WAIT_POLICY": "passive"}
    if "opencl" in words:
        settings["ASAN_OPTIONS"] = "detect_leaks=0"  # PoCL's compiler keeps what it allocates
    return subprocess.run([BIN / name, *map(str, words)], capture_output=True, text=True, env=os.environ | settings)


class MiniApps(FolderTest):
    def checksums(self, name, *words, threads=1):
        done = app(name, "--json", *words, threads=threads)
        if "no OpenCL device" in done.stderr or ("cuda" in done.stderr and "CUDA" in done.stderr):
            self.skipTest(done.stderr.strip())
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertGreater(json.loads(done.stdout)["mpoints_per_second"], 0)
        return json.loads(done.stdout)["checksums"]

    def assert_near(self, name, found, expected):
        self.assertEqual(found.keys(), expected.keys())
        for key, value in expected.items():
            self.assertAlmostEqual(found[key] / value, 1, delta=TOLERANCE[name], msg=key)

    def test_every_recipe_gives_the_published_checksums_and_agrees_with_vanilla_at_odd_sizes(self):
        for name in TOLERANCE:
            expected = {
                size: self.checksums(name, "--size", size, "--steps", 100, "--recipe", "vanilla") for size in [3, 37]
            }
            expected[64] = PUBLISHED[name, 64, 100]
            for recipe in app(name, "--list").stdout.split():
                with self.subTest(app=name, recipe=recipe):
                    for size, threads in [(64, 1), (64, 2), (37, 3), (3, 2)]:
                        found = self.checksums(
                            name, "--size", size, "--steps", 100, "--recipe", recipe, threads=threads
                        )
                        self.assert_near(name, found, expected[size])

    def test_long_runs(self):
        for (name, size, steps), expected in PUBLISHED.items():
            self.assert_near(name, self.checksums(name, "--size", size, "--steps", steps), expected)

    def test_a_namelist_in_and_fields_out(self):
        text = (
            b"\xef\xbb\xbf! caf\xe9\r\n&NAMCTL\r\n\tJPIGLO = 66, jpjglo=66 ! a/b\r\n nitend=100\r\n dx = 1.0D3\r\n/\r\n"
        )
        fields = self.folder / "the fields"
        found = self.checksums("nemolite2d", self.write("the namelist", text), "--output", fields)
        self.assert_near("nemolite2d", found, PUBLISHED["nemolite2d", 64, 100])
        rows = [list(map(float, line.split())) for line in fields.read_text().splitlines()[1:] if line]
        self.assertEqual((len(rows), rows[0][:3]), (64 * 64, [500, 500, 100]))
        self.assertAlmostEqual(rows[0][3], 0.2 * math.sin(2 * 3.14159 * 2000 / (12.42 * 3600)), places=12)

    def test_bad_input_is_named(self):
        faults = {
            "&namctl dz=1 /": "no dz",
            "&namctl dx=far /": "dx must",
            "dx=1": "no group",
            "&namctl dx /": "dx must",
        }
        faults["&namctl jpiglo=9 jpjglo=9 rdt=9e3 nitend=900 /"] = "unstable"
        cases = [([self.write(str(k), text)], words) for k, (text, words) in enumerate(faults.items())]
        cases += [(["--size", "0"], "--size"), (["--size", "99999"], "too many"), (["--recipe", "x"], "--list")]
        cases += [(["--output", self.folder / "no/file"], "cannot write"), ([self.folder / "none"], "cannot read")]
        for words, expected in cases:
            done = app("nemolite2d", *words)
            self.assertEqual(done.returncode, 2)
            self.assertIn(expected, done.stderr)

    def test_each_loop_of_a_layer_is_put_on_the_roofline(self):
        command = [BIN / "shallow", "--size", 40, "--steps", 3, "--recipe", "simd"]
        done = run("run", "--machine", "zen3", "--json", "-p", BIN.parent, "--", *command)
        regions = {region["name"]: region for region in json.loads(done.stdout)["regions"]}
        for name in ["diagnose", "advance", "smooth"]:
            self.assertEqual(regions[name]["iterations"], 40 * 40 * 3)
            self.assertGreater(regions[name]["measured"]["gflops"], 0)
