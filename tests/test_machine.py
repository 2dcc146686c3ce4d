"""habakkuk machine, on a record that habakkuk-probe printed on two cores of a Zen 3."""

import json
import os
import shlex
import shutil
import unittest

from common import HAS_MCA, PROGRAM, ROOT, SHIPPED_CPUS, FolderTest, analyse, run

RECORD = ROOT / "tests/records/zen3.json"
JACOBI = ROOT / "kernels/classic/jacobi.c"


def samples(record, **wanted):
    return [sample for sample in record["samples"] if wanted.items() <= sample.items()]


def row_for(machine, op, bits=0):
    rows = machine["operations"]
    return [row for row in rows if row["op"] == op and row.get("type") != "fp32" and row.get("bits", 0) <= bits][-1]


class RecordTest(FolderTest):
    def setUp(self):
        super().setUp()
        self.record = json.loads(RECORD.read_text())
        self.env = os.environ | {"XDG_CACHE_HOME": str(self.folder / "cache")}

    def replay(self, *words):
        return run("machine", "--from", self.write("raw.json", json.dumps(self.record)), *words, env=self.env)

    def machine(self, *words):
        done = self.replay("--json", *words)
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)

    def set_rate(self, rate, **wanted):
        found = samples(self.record, **wanted)
        self.assertTrue(found, wanted)
        for sample in found:
            sample.update(rate=rate, second=rate)

    def assert_refused(self, done, cause):
        self.assertEqual((done.returncode, done.stdout), (2, ""))
        self.assertIn(cause, done.stderr)


class Replay(RecordTest):
    def test_the_roofs_are_those_that_amd_publishes(self):
        """Zen 3 starts two 256-bit FMAs, two adds, two loads and a store in a cycle, and L2 gives 32 bytes."""
        machine = self.machine()
        clock, (l1, l2, l3, _) = machine["clock_ghz"], machine["memory"]
        self.assertAlmostEqual(machine["details"]["gflops"]["fp64"]["256"]["fma"]["1"] / clock, 16, delta=0.2)
        self.assertTrue(16 < machine["peak_gflops"]["fp64"]["1"] / clock <= 24)
        self.assertAlmostEqual(l1["gbps"]["1"] / clock, 96, delta=2)
        self.assertAlmostEqual(l2["read_gbps"]["1"] / clock, 32, delta=0.5)
        self.assertEqual([level["size_bytes"] for level in (l1, l2, l3)], [32 << 10, 512 << 10, 32 << 20])
        self.assertEqual([level.get("victim") for level in (l1, l2, l3)], [None, None, True])
        self.assertEqual(machine["vector_bits"], [128, 256])

    def test_bytes_are_counted_as_the_traffic_model_counts_them(self):
        for level, name, kernel, moved in [
            (0, "L1", "copy", 16),
            (1, "L2", "copy", 24),  # with write-allocate
            (2, "L3", "copy", 32),  # both lines go back to a victim cache
            (3, "memory", "triad", 32),
            (3, "memory", "update", 16),
            (3, "memory", "streaming_triad", 24),
        ]:
            self.set_rate(1e9, level=level, name=kernel)
            details = self.machine()["details"]
            self.assertAlmostEqual(details["gbps"][name][kernel]["1"], moved, delta=0.02, msg=(name, kernel))
        self.assertAlmostEqual(details["stream_triad_gbps"]["1"], 24, delta=0.02)

    def test_a_roof_is_the_best_of_any_kernel(self):
        self.set_rate(5e9, level=3, name="read_4", threads=2)
        self.set_rate(2e11, name="no_fma", type="fp64", bits=256, threads=2)
        machine = self.machine()
        self.assertAlmostEqual(machine["memory"][3]["gbps"]["2"], 5 * 48, delta=0.2)
        self.assertAlmostEqual(machine["memory"][3]["read_gbps"]["2"], 5 * 40, delta=0.2)
        self.assertAlmostEqual(machine["peak_gflops"]["fp64"]["2"], 200, delta=0.2)

    def test_one_core_s_roof_is_no_less_than_its_share_in_company(self):
        self.set_rate(4e10, level=2, name="load", threads=2)
        self.assertAlmostEqual(self.machine()["memory"][2]["gbps"]["1"], 40 * 16 / 2, delta=0.2)

    def test_a_timing_corrects_the_table_and_the_analysis(self):
        source = self.write(
            "k.c", "void f(int n, double *a, double b) { for (int i = 0; i < n; i++) a[i] = b / a[i]; }"
        )
        clock_hz = samples(self.record, kind="clock", threads=1)[0]["rate"]
        self.set_rate(clock_hz / 9, kind="throughput", name="div", type="fp64", bits=0)
        self.set_rate(clock_hz / 30, kind="latency", name="div", type="fp64", bits=0)
        machine = self.machine("-o", self.folder / "m.json")
        self.assertEqual((row_for(machine, "div")["latency"], row_for(machine, "div")["source"]), (30, "probe"))
        self.assertEqual(row_for(machine, "div", 256)["cycles"]["divider"], 4.5)
        self.assertEqual(analyse(source, machine=self.folder / "m.json")["kernels"][0]["cycles"]["ports"], 9)

    def test_the_fit_finds_transfers_that_overlap(self):
        """Each stream is given the time of its slowest link alone."""
        for sample in samples(self.record, kind="stream", threads=1, gathers=0, bits=256):
            reads, write = sample["reads"], sample["write"]
            written = write != "none"
            loaded = reads + (write in ("store", "update"))
            lines = [reads + (write == "update") + written, loaded + written, 2 * loaded, loaded + written]
            rate = [3e11, 1e11, 6e10, 2e10][sample["level"]] / (8 * lines[sample["level"]])
            sample.update(rate=rate, second=rate)
        alone = samples(self.record, threads=1)
        self.record["samples"] = [sample for sample in alone if not (sample.get("gathers") and sample["level"])]
        machine = self.machine()
        self.assertEqual([level["overlaps"] for level in machine["memory"]], [True] * 4)
        self.assertLess(machine["details"]["fit_error"], 0.01)

    def add_sample(self, kind, name, rate, **rest):
        sample = {"kind": kind, "name": name, "type": "fp64", "bits": 0, "threads": 1, "rate": rate, "second": rate}
        self.record["samples"].append(sample | rest)

    def test_gathers_stores_and_the_scheduler_are_in_cycles(self):
        """The record's multiply takes 3 cycles. Chains of 512 that take three quarters of that overlap by 128."""
        clock_hz = self.machine()["clock_ghz"] * 1e9
        self.set_rate(clock_hz / 3, kind="latency", name="mul", type="fp64", bits=0)
        self.add_sample("latency", "gather", clock_hz / 21, bits=256)
        self.add_sample("throughput", "gather", clock_hz / 8, bits=256)
        self.add_sample("latency", "store_to_load", clock_hz / 12)
        self.add_sample("throughput", "long_chain", clock_hz / 2.25)
        machine = self.machine()
        for key, cycles in {"gather_latency": 21, "gathered_element": 2, "store_to_load": 9}.items():
            self.assertAlmostEqual(machine["cycles"][key], cycles, delta=0.02)
        self.assertEqual(machine["scheduler_window"], 128)

    def test_linpack_on_threads_that_took_turns_is_no_roof(self):
        self.set_rate(31e9, kind="linpack", threads=1)
        for rate, keys in [(35e9, ["1"]), (55e9, ["1", "2"])]:
            self.set_rate(rate, kind="linpack", threads=2)
            self.assertEqual(list(self.machine()["details"]["linpack_gflops"]), keys)

    def test_memset_lifts_the_ceiling_of_clearing_alone(self):
        self.add_sample("stream", "memset", 1e10, level=3, reads=0, gathers=0, write="streaming", size_bytes=1 << 28)
        roof = self.machine("-o", self.folder / "m.json")["memory"][3]["gbps"]["1"]
        for value, seconds in [(0, 1e-10), (2.5, 16e-9 / roof)]:
            source = self.write("k.c", f"void f(long n, double *a) {{ for (long i = 0; i < n; i++) a[i] = {value}; }}")
            (kernel,) = analyse(source, "--set=n=1e10", machine=self.folder / "m.json")["kernels"]
            self.assertAlmostEqual(kernel["ceiling"]["seconds_per_iteration"] / seconds, 1, delta=0.01)

    def test_a_cpu_without_fma_does_not_fuse(self):
        self.record["samples"] = [sample for sample in self.record["samples"] if not sample["name"].startswith("fma")]
        self.assertNotIn("fma", {row["op"] for row in self.machine()["operations"]})

    def test_each_known_core_gets_its_own_table(self):
        for vendor, family, model, part, name in [
            ("GenuineIntel", "6", "63", "", "haswell"),
            ("GenuineIntel", "6", "85", "", "skylake-sp"),
            ("GenuineIntel", "6", "106", "", "icelake"),
            ("GenuineIntel", "6", "143", "", "sapphirerapids"),
            ("AuthenticAMD", "23", "49", "", "zen2"),
            ("AuthenticAMD", "25", "17", "", "zen4"),
            ("AuthenticAMD", "26", "2", "", "zen5"),
            ("", "", "", "0xd40", "neoverse-v1"),
            ("", "", "", "0xd4f", "neoverse-v2"),
            ("", "", "", "0x001", "a64fx"),
        ]:
            self.record.update(vendor=vendor, family=family, model=model, part=part)
            self.assertEqual(self.machine()["ports"], json.loads(SHIPPED_CPUS[name].read_text())["ports"], name)
        self.record.update(part="0xd0c")
        self.assertIn("--ports", self.replay().stderr)

    @unittest.skipUnless(HAS_MCA, "needs llvm-mca")
    def test_ports_from_llvm_mca_are_corrected_by_the_timings(self):
        """Haswell multiplies on ports 0 and 1 in 5 cycles; the record's multiply takes 3."""
        machine = self.machine("--ports", "haswell")
        first = next(row for row in machine["operations"] if row["op"] == "mul")
        self.assertEqual((first["latency"], first["cycles"]), (5, {"HWPort0|HWPort1": 1}))
        self.assertEqual((row_for(machine, "mul")["latency"], row_for(machine, "mul")["cycles"]), (3, first["cycles"]))
        self.assert_refused(self.replay("--ports", "vax"), "no model of vax")

    @unittest.skipUnless(HAS_MCA, "needs llvm-mca")
    def test_pipes_with_unlike_names_are_one_choice(self):
        self.record["instruction_set"] = "neon"
        first = next(row for row in self.machine("--ports", "a64fx")["operations"] if row["op"] == "fma")
        self.assertEqual(first["cycles"], {"A64FXIPFLA|A64FXIPFLB": 1})

    def test_the_report_and_the_plot(self):
        done = self.replay("-o", self.folder / "roofs.svg")
        for words in ("fp64 peak", "LINPACK", "STREAM triad"):
            self.assertIn(words, done.stdout)
        self.assertIn("write-allocate is counted", done.stdout)
        for words in ("roofs", "machine peak", "L3, ", "LINPACK", "STREAM triad"):
            self.assertIn(words, (self.folder / "roofs.svg").read_text())
        self.assertFalse((self.folder / "cache").exists(), "another host's record must not become the default")

    def test_a_result_with_nothing_to_mark_is_plotted(self):
        source = self.write("k.c", "void f(int n, double *a) { for (int i = 0; i < n; i++) a[i] = 0; }")
        done = run(source, "--machine", "zen3", "-o", self.folder / "r.svg")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("nothing with both FLOPs and traffic", (self.folder / "r.svg").read_text())

    def test_bad_input(self):
        for words, cause in [
            (["--from", self.folder / "none.json"], "none.json"),
            (["--from", self.write("cut.json", RECORD.read_text()[:5000])], "not JSON"),
            (["--from", SHIPPED_CPUS["zen3"]], "not a whole record"),
            (["--from", RECORD, "--likwid"], "leave one out"),
            (["--from", RECORD, "-o", self.folder / "m.csv"], ".svg"),
            (["--from", RECORD, "-o", self.folder / "no/m.json"], "cannot write"),
            (["--bogus"], "--help"),
            (["zen3"], "only options"),
        ]:
            self.assert_refused(run("machine", *words, env=self.env), cause)
        self.assert_refused(self.replay("-o", self.folder / "raw.json"), "another name")

    def test_a_record_that_lacks_a_kind_of_sample_is_refused(self):
        whole = self.record["samples"]
        for key, value in [("kind", "clock"), ("kind", "flops"), ("kind", "stream"), ("level", 2), ("threads", 1)]:
            self.record["samples"] = [sample for sample in whole if sample.get(key) != value]
            self.assert_refused(self.replay(), "raw.json")


class Default(RecordTest):
    """A copy of the program, beside a stand-in for habakkuk-probe that prints the record."""

    def setUp(self):
        super().setUp()
        self.program = shutil.copy(PROGRAM, self.folder)
        self.script("habakkuk-probe", f"cat {shlex.quote(str(self.folder / 'raw.json'))}")

    def script(self, name, text):
        self.write(name, f"#!/bin/sh\n{text}\n").chmod(0o755)

    def measure(self, *words):
        self.write("raw.json", json.dumps(self.record))
        return run("machine", *words, env=self.env, executable=self.program)

    def default(self):
        return json.loads(run(JACOBI, "--json", env=self.env).stdout)["machine"]["name"]

    def listed(self):
        lines = run("machine", "--list", env=self.env).stdout.splitlines()[:-1]
        return [line.split()[1] for line in lines if line[0] == "*"], {line[2:].split()[0] for line in lines}

    def test_the_measured_file_becomes_the_default(self):
        starred, names = self.listed()
        self.assertLessEqual(set(SHIPPED_CPUS), names)
        self.assertEqual(starred, [self.default()])
        self.assertIn(self.default(), SHIPPED_CPUS)
        self.assertEqual(self.measure().returncode, 0)
        self.assertEqual((self.default(), self.listed()[0]), ("measured", ["measured"]))

    def test_figures_that_did_not_repeat_leave_the_earlier_file(self):
        self.measure()
        (kept,) = (self.folder / "cache").rglob("*.json")
        earlier = kept.read_bytes()
        for sample in samples(self.record, kind="flops", threads=2):
            sample["second"] = sample["rate"] / 2
        self.assert_refused(self.measure(), "something else was using the machine")
        self.assertEqual(kept.read_bytes(), earlier)

    def test_likwid_stands_beside_the_roofs(self):
        self.script(
            "likwid-bench",
            'case $1$2 in -a) printf "peakflops_avx_fma - x\\nload_avx - x\\nupdate_avx - x\\n";;\n'
            '-tupdate_avx) echo "MByte/s: 120000";; *) printf "MFlops/s: 50000\\nMByte/s: 60000\\n";; esac',
        )
        self.env["PATH"] = f"{self.folder}:{self.env['PATH']}"
        self.set_rate(1e11, kind="flops", type="fp64")
        self.set_rate(1e10, level=3, name="copy")
        report = self.measure("--likwid").stdout
        self.assertRegex(report, r"likwid-bench's best +50 +50 +peakflops_avx_fma, ours 200%")
        self.assertRegex(report, r"memory +240 +240 .*\n +likwid-bench's best +120 +120 +update_avx, ours 200%")
