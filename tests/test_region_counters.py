"""Counters beside regions: real PAPI on software events, and stand-ins where a test needs hardware."""

import json
import platform
import unittest
from pathlib import Path

import test_regions
from common import run
from test_regions import main, region

HAS_PAPI = Path("/usr/include/sde_lib.h").exists()
IS_INTEL = platform.machine() == "x86_64" and "GenuineIntel" in Path("/proc/cpuinfo").read_text()

# It has the events in $EVENTS, and the nth of a set goes up by 100 n between two reads.
STAND_IN_PAPI = """#include <stdlib.h>
#include <string.h>
static int count, reads;
int PAPI_library_init(int version) { return version == 0x07010000 ? version : -1; }
int PAPI_create_eventset(int *set) { return *set = 0; }
int PAPI_add_named_event(int set, const char *name) { return strstr(getenv("EVENTS"), name) ? count++, 0 : -7; }
int PAPI_read(int set, long long *to) {
    reads++; for (int i = 0; i < count; i++) to[i] = 100 * (i + 1) * reads; return 0; }
""" + "".join(
    f"int PAPI_{name}(void) {{ return 0; }}\n"
    for name in ["thread_init", "start", "stop", "cleanup_eventset", "destroy_eventset", "unregister_thread"]
)
STAND_IN_LIKWID = "#include <stdio.h>\n" + "".join(
    f'int likwid_marker{name}(const char *tag) {{ return printf("{name} %s;", {tag}); }}\n'
    for name, tag in [
        ("Init", '""'),
        ("ThreadInit", '""'),
        ("StartRegion", "tag"),
        ("StopRegion", "tag"),
        ("Close", '""'),
    ]
)
# Synthetic, in the layout that likwid 5.2 prints.
LIKWID_CSV = """STRUCT,Info,3,,,
CPU name:,Some CPU,,,,
TABLE,Region my_loop,Group 1 Raw,MEM_DP,2,
Region Info,HWThread 0,HWThread 1,,,
RDTSC Runtime [s],2.000000,1.000000,,,
call count,10,10,,,
Event,Counter,HWThread 0,HWThread 1,,
CAS_COUNT_RD,MBOX0C0,300,0,,
CAS_COUNT_RD,MBOX1C0,200,0,,
INSTR_RETIRED_ANY,FIXC0,-,5,,
TABLE,Region my_loop,Group 1 Raw STAT,MEM_DP,2,
Event,Counter,Sum,Min,Max,Avg
CAS_COUNT_RD STAT,MBOX0C0,300,0,300,150
TABLE,Region my_loop,Group 1 Metric,MEM_DP,3,
Metric,HWThread 0,HWThread 1,,,
DP [MFLOP/s],100,300,,,
AVX DP [MFLOP/s],7,7,,,
Memory bandwidth [MBytes/s],4.000000e+03,0,,,
TABLE,Region my_loop,Group 1 Metric STAT,MEM_DP,3,
Metric,Sum,Min,Max,Avg,
DP [MFLOP/s] STAT,400,100,300,200,
"""


class PapiTest(test_regions.ProgramTest):
    @unittest.skipUnless(HAS_PAPI, "no PAPI")
    def test_sde_events_are_counted_exactly_and_short_regions_are_sampled(self):
        body = 'papi_sde_register_counter(papi_sde_init("T"), "work", PAPI_SDE_RO, PAPI_SDE_long_long, &work);'
        inner = "for (int i = 0; i < 5000; i++) {" + region("inner", "work += 7;", 1) + "}"
        self.build(
            main(body + region("outer", inner, 0), "#include <sde_lib.h>\nlong long work;"),
            "-Wl,--no-as-needed",
            "-lsde",
        )
        regions = self.measure(options=["--counters", "sde:::T::work,NO_SUCH"])
        if "cannot add sde" in self.notes:
            self.skipTest("PAPI has no sde component")
        self.assertEqual([r["counted"]["events"] for r in regions.values()], [{"sde:::T::work": n} for n in (35000, 7)])
        self.assertEqual(regions["outer"]["counted"]["from"], "PAPI")
        self.assertIn("cannot add NO_SUCH", self.notes)

    @unittest.skipUnless(HAS_PAPI, "no PAPI")
    def test_each_thread_counts_its_own_page_faults(self):
        touch = "char *p = mmap(0, 50 * getpagesize(), 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);"
        touch += region("touch", "for (int i = 0; i < 50; i++) p[i * getpagesize()] = 1;", 50)
        headers = "#include <pthread.h>\n#include <sys/mman.h>\n#include <unistd.h>\n"
        body = "pthread_t t; for (int i = 0; i < 4; i++) pthread_create(&t, 0, work, 0), pthread_join(t, 0);"
        self.build(main(body, f"{headers}void *work(void *unused) {{ {touch} return 0; }}"))
        counted = self.measure(options=["--counters", "perf::PAGE-FAULTS:u=1"])["touch"]["counted"]
        if "cannot add" in self.notes:
            self.skipTest("PAPI has no software events here: it may be older than the CPU")
        self.assertEqual(counted["share_of_calls"], 1)
        self.assertAlmostEqual(counted["events"]["perf::PAGE-FAULTS:u=1"], 52, delta=2)

    def test_the_flop_events_suit_the_cpu(self):
        self.call("cc", "-shared", "-fPIC", self.write("papi.c", STAND_IN_PAPI), "-o", "papi.so")
        self.build(main(region("r", "", 1)))
        for events, flops in [
            ("PAPI_DP_OPS PAPI_SP_OPS PAPI_FP_OPS", [100, 200, 300]),
            ("PAPI_DP_OPS PAPI_FP_OPS", [100, None, None]),
            ("PAPI_FP_OPS PAPI_TOT_CYC", [None, None, None if IS_INTEL else 100]),
            ("PAPI_TOT_CYC", [None, None, None]),
        ]:
            counted = self.measure(HABAKKUK_PAPI="./papi.so", EVENTS=events)["r"]["counted"]
            self.assertEqual(list(counted["flops"].values()), flops, events)
        self.assertIn("no FLOPs on this CPU", self.notes)
        self.assertIsNone(self.measure(options=["--counters", "none"], HABAKKUK_PAPI="./papi.so")["r"]["counted"])


class LikwidTest(test_regions.ProgramTest):
    def test_regions_go_to_the_markers_only_under_likwid(self):
        self.call("cc", "-shared", "-fPIC", self.write("likwid.c", STAND_IN_LIKWID), "-o", "liblikwid.so.5")
        self.build(main(region("my loop", "", 1)))
        self.assertEqual(self.call("./p", LD_LIBRARY_PATH="."), "")
        said = self.call("./p", LD_LIBRARY_PATH=".", LIKWID_FILEPATH="x", LIKWID_EVENTS="FLOPS_DP")
        self.assertEqual(said, "Init ;ThreadInit ;StartRegion my_loop;StopRegion my_loop;Close ;")

    def test_its_csv_is_read_beside_a_run_or_alone(self):
        self.build(main(region("my loop", "", 1)))
        path = self.write("l.csv", "\ufeff" + LIKWID_CSV.replace("\n", "\r\n"))
        counted = self.measure(options=["--likwid", path])["my loop"]["counted"]
        self.assertEqual((counted["from"], counted["flops"]["fp64"], counted["bytes"]["memory"]), ("likwid", 5e7, 8e8))
        self.assertEqual(counted["events"], {"CAS_COUNT_RD": 50, "INSTR_RETIRED_ANY": None})
        alone = json.loads(run("run", "--json", "--likwid", path).stdout)["regions"][0]
        self.assertEqual((alone["name"], alone["calls"], alone["seconds"]["total"]), ("my_loop", 10, 2))
        for text in "", LIKWID_CSV[:150]:
            done = run("run", "--likwid", self.write("cut.csv", text))
            self.assertEqual((done.returncode, "likwid-perfctr -m -O" in done.stderr), (2, True))


if __name__ == "__main__":
    unittest.main()
