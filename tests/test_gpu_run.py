"""`habakkuk run` and `habakkuk machine --gpu`, on synthetic records unless a test says otherwise."""

import csv
import json
import os
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from common import PROGRAM, ROOT, FolderTest, run

BUILT = Path(PROGRAM).parent
HAS_TOOLKIT = (BUILT / "habakkuk-gpu-probe").exists()
HAS_GPU = Path("/dev/nvidiactl").exists()
CLASSIC = ROOT / "kernels/gpu/classic.cu"
N = 2**28


def counts(dfma=0, dadd=0, tensor=0, dram=0):
    ops = {precision + op: 0 for precision in "dfh" for op in ("add", "mul", "fma")} | {"dfma": dfma, "dadd": dadd}
    named = {f"smsp__sass_thread_inst_executed_op_{op}_pred_on.sum": count for op, count in ops.items()}
    return named | {"sm__pipe_tensor_cycles_active.sum": tensor, "dram__bytes.sum": dram}


def synthetic_launch(**changes):
    """Four timed launches of the triad, of 4 ms each."""
    launch = {"name": "triad(int, double*, double const*, double const*, double)", "device": "NVIDIA H100 80GB HBM3"}
    launch |= {
        "grid": [N // 256, 1, 1],
        "block": [256, 1, 1],
        "registers": 14,
        "shared_bytes": 0,
        "timed": 4,
        "sampled": 0,
    }
    launch |= {"total_ns": 16_000_000, "least_ns": 3_000_000, "most_ns": 5_000_000, "counts": {}}
    return launch | {"arguments": [N, None, None, None, None]} | changes


def synthetic_record(*launches, **changes):
    copies = [{"direction": "host to device", "count": 2, "bytes": 5000, "total_ns": 100}]
    return json.dumps({"record": "gpu run", "format": 1, "lost": 0, "launches": launches, "copies": copies} | changes)


class RunTest(FolderTest):
    def result(self, record, *words):
        done = run("run", "--json", "--from", self.write("record.json", record), *words)
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)

    def test_counters_alone_give_a_point(self):
        launch = synthetic_launch(sampled=1, counts=counts(dfma=N, dadd=N, dram=24 * N))
        launch = self.result(synthetic_record(launch))["launches"][0]
        self.assertEqual((launch["count"], launch["seconds"]["total"]), (5, 0.02))
        self.assertEqual(launch["counted"]["flops"], {"fp64": 3 * N, "fp32": 0})
        self.assertEqual((launch["measured"]["intensity"], launch["measured"]["flops_from"]), (0.125, "counters"))
        self.assertAlmostEqual(launch["measured"]["share_of_ceiling"], 24 * N / 3352e9 / 0.004, 4)

    def test_forbidden_counters_are_named_and_the_source_stands_in(self):
        result = self.result(synthetic_record(synthetic_launch(), why_uncounted="they are forbidden"), CLASSIC)
        launch = result["launches"][0]
        self.assertIn("they are forbidden", result["notes"][0])
        self.assertEqual((launch["source"]["flops"], launch["source"]["bytes"]["memory"]), (2 * N, 24 * N))
        self.assertEqual((launch["measured"]["bytes_from"], launch["ceiling"]["bound"]), ("source", "memory"))
        self.assertAlmostEqual(result["kernels"][0]["measured"]["gflops"], 2 * N / 4e6, 2)

    def test_unknown_is_not_zero(self):
        varied = synthetic_launch(arguments=[None] * 5)
        tensor = synthetic_launch(name="gemm", counts=counts(dadd=5, tensor=9, dram=N))
        for launch in self.result(synthetic_record(varied, tensor), CLASSIC)["launches"]:
            self.assertIsNone(launch["measured"]["gflops"])
            self.assertIsNone(launch["ceiling"])

    def test_another_gpu_gets_no_borrowed_roof(self):
        result = self.result(
            synthetic_record(synthetic_launch(device="NVIDIA H100 PCIe", counts=counts(dfma=N, dram=N)))
        )
        self.assertIsNone(result["machine"])
        self.assertIn("habakkuk machine --gpu", result["notes"][0])
        done = run("run", "--from", self.folder / "record.json", "-o", self.folder / "x.gp")
        self.assertEqual((done.returncode, (self.folder / "x.gp").exists()), (2, False))

    def test_templates_are_told_apart(self):
        source = """namespace sea { template <class T> __global__ void scale(T *a, long n) {
            long i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) a[i] *= 3; } }
            void go(float *a, double *b) { sea::scale<<<1, 1>>>(a, 1); sea::scale<<<1, 1>>>(b, 1); }"""
        launches = [
            synthetic_launch(name=f"void sea::scale<{t}>({t}*, long)", arguments=[None, N]) for t in ("float", "double")
        ]
        result = self.result(synthetic_record(*launches), self.write("k.cu", source))
        self.assertEqual([launch["source"]["bytes"]["memory"] for launch in result["launches"]], [8 * N, 16 * N])

    def test_a_commands_processes_are_merged_and_its_failure_loses_nothing(self):
        program = self.write(
            "a program.py",
            """import os, sys
for rank in 0, 1:
    open(f"{os.environ['HABAKKUK_RECORDS']}/habakkuk-gpu-host-{rank}.json", "w").write(sys.argv[1])
print("its own output", os.environ["HABAKKUK_RECORDS"])
sys.exit(7)""",
        )
        done = run("run", "--json", "--", sys.executable, program, synthetic_record(synthetic_launch()))
        result = json.loads(done.stdout)
        self.assertEqual(done.returncode, 2)
        self.assertEqual([launch["count"] for launch in result["launches"]], [8])
        self.assertEqual((result["copies"][0]["bytes"], result["copies"][0]["gbps"]), (10000, 50))
        self.assertFalse(os.path.exists(done.stderr.split("its own output ")[1].splitlines()[0]))

    def test_names_stay_text_in_each_format(self):
        name = "=a'`touch x`<b>|\x1b"
        record = self.write("r.json", synthetic_record(synthetic_launch(name=name, counts=counts(dfma=N, dram=N))))
        done = run("run", "--from", record, "-o", "t.csv", "-o", "t.svg", cwd=self.folder)
        self.assertEqual((done.returncode, "\x1b" in done.stdout), (0, False), done.stderr)
        self.assertEqual(
            next(csv.DictReader((self.folder / "t.csv").read_text().splitlines()))["function"], "'" + name[:-1] + " "
        )
        self.assertIn("`touch x`&lt;b", (self.folder / "t.svg").read_text())

    def test_bad_input(self):
        record = self.write("r.json", synthetic_record())
        for words, message in [
            ([], "either a command"),
            (["--", self.folder / "none"], "check its name"),
            (["--from", self.write("cut.json", synthetic_record()[:40])], "not JSON"),
            (["--from", self.write("new.json", synthetic_record(format=2))], "format"),
            (["--from", self.write("odd.json", synthetic_record(synthetic_launch(timed=-1)))], "timed"),
            (["--from", record, "-o", record], "another name"),
        ]:
            done = run("run", *words)
            self.assertEqual(done.returncode, 2, words)
            self.assertIn(message, done.stderr)


class DeviceTest(FolderTest):
    @unittest.skipUnless(HAS_TOOLKIT, "no CUDA toolkit")
    def test_cupti_accepts_the_metrics_from_turing_to_blackwell(self):
        done = subprocess.run([BUILT / "habakkuk-check-metrics"], capture_output=True, text=True, check=True)
        for chip in "TU102", "GA100", "AD102", "GH100", "GB100", "GB202":
            self.assertIn(f"{chip}: 13 metrics", done.stdout)

    @unittest.skipIf(HAS_GPU, "there is a GPU")
    def test_with_no_gpu_the_program_still_runs(self):
        done = run("run", "--machine", "h100", "--", "echo", "it ran")
        self.assertEqual(done.returncode, 0)
        self.assertRegex(done.stdout, "it ran\n.*no NVIDIA GPU")
        done = run("machine", "--gpu")
        self.assertEqual((done.returncode, len(done.stderr.splitlines())), (2, 1))

    @unittest.skipUnless(HAS_TOOLKIT and not HAS_GPU and shutil.which("nvcc"), "no CUDA toolkit, or there is a GPU")
    def test_the_library_survives_a_driver_that_does_nothing(self):
        stub = next(Path(shutil.which("nvcc")).resolve().parent.parent.glob("lib*/stubs/libcuda.so"))
        load = "import ctypes, os, sys; ctypes.CDLL(sys.argv[1])\n"
        load += "ctypes.CDLL(os.environ['CUDA_INJECTION64_PATH']).InitializeInjection()"
        done = run("run", "--", sys.executable, "-c", load, stub)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("kernels could not be traced", done.stdout)

    @unittest.skipUnless(HAS_TOOLKIT and HAS_GPU, "no GPU")
    def test_every_launch_of_a_real_program_is_seen(self):
        result = json.loads(run("run", "--json", "--", BUILT / "gpu-kernels", 256, 5).stdout)
        self.assertEqual([launch["count"] for launch in result["launches"]], [7] * 7)


if __name__ == "__main__":
    unittest.main()
