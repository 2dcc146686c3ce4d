"""Runs the program under test, in a folder of the test's own."""

import atexit
import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = os.environ.get("HABAKKUK", str(ROOT / "build/bin/habakkuk"))
CLANG = next(filter(None, map(shutil.which, ["clang-22", "clang"])), None)
HAS_MCA = any(shutil.which(f"llvm-mca{ending}") for ending in ["", *(f"-{version}" for version in range(15, 41))])
SHIPPED_CPUS = {path.stem: path for path in sorted(ROOT.glob("machines/*.json")) if ".schema" not in path.name}

# The user's own measured machine must neither be read nor replaced.
CACHE = tempfile.TemporaryDirectory(prefix="habakkuk cache ")
atexit.register(CACHE.cleanup)
os.environ["XDG_CACHE_HOME"] = CACHE.name


def run(*words, **options):
    return subprocess.run([PROGRAM, *map(str, words)], capture_output=True, text=True, errors="replace", **options)


def analyse(*words, machine="ivybridge"):
    done = run("--json", "--machine", machine, *words)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def kernels_by_function(result):
    return {kernel["function"]: kernel for kernel in result["kernels"]}


class FolderTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="habakkuk test ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, contents):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return path

    def machine_with_caches(self, *caches):
        """Ivy Bridge with other caches, each given as (bytes, ways)."""
        machine = json.loads((ROOT / "machines/ivybridge.json").read_text())
        for level, (size, ways) in zip(machine["memory"], caches):
            level.update(size_bytes=size, ways=ways)
        return self.write("machine.json", json.dumps(machine))
