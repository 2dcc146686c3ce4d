"""The static gate on planted regressions and harmless edits, with the sizes unset and with them given."""

import json

from common import FolderTest, run
from edits import FORTRAN, HARMLESS, REGRESSIONS, C, edited

SETTINGS = [("ivybridge",), ("zen3", "--set", "n=1003", "--set", "nx=2001", "--set", "ny=2001")]


class Edits(FolderTest):
    def setUp(self):
        super().setUp()
        for text in C, FORTRAN:
            for machine, *sizes in SETTINGS:
                done = self.check(text, text, machine, "--update", "--machine", machine, *sizes)
                self.assertEqual(done.returncode, 0, done.stderr)

    def check(self, original, text, machine, *words):
        name = "model.c" if original is C else "model.f90"
        self.write(name, text)
        return run("check", name, "--baseline", f"{name}.{machine}.json", *words, cwd=self.folder)

    def test_each_regression_is_caught_at_its_line(self):
        for name, (original, words, changes) in REGRESSIONS.items():
            text, line = edited(original, changes)
            for machine, *_ in SETTINGS:
                with self.subTest(name, machine=machine):
                    done = self.check(original, text, machine, "--json")
                    findings = json.loads(done.stdout)["findings"]
                    self.assertEqual(done.returncode, 1, findings)
                    self.assertEqual([f["line"] for f in findings if f["verdict"] != "same"], [line], findings[0])
                    self.assertIn(words, " ".join(r["text"] for r in findings[0]["reasons"] if r["line"] == line))

    def test_no_harmless_edit_fails(self):
        for name, (original, changes) in HARMLESS.items():
            for machine, *_ in SETTINGS:
                with self.subTest(name, machine=machine):
                    done = self.check(original, edited(original, changes)[0], machine)
                    self.assertEqual((done.returncode, done.stderr), (0, ""), done.stdout)
