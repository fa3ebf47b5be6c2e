"""Interruptions, crashes, shards and memory."""

import json
import os
import shlex
import signal
import subprocess
import time
from pathlib import Path

from harness import CORPUS, RALAB, CommandTest, needs, untimed
from samples import many

# It allocates nothing. It counts its calls, and stalls in the fourth.
STALLING = """cat >/dev/null
echo >>"$1"
if [ "$(wc -l <calls)" = 4 ]; then echo $$ >pid.new; mv pid.new pid; exec sleep 600; fi
exit 1"""


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.01)


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def parent_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])


class StalledRun(CommandTest):
    ARGUMENTS = ("compare", "a.ra", "-a", "greedy,exec:./stall ./calls", "-j1", "--json=r.json")

    def start(self, *more):
        """Returns once the allocator stalls in the fourth of ten functions."""
        self.write("a.ra", many(10))
        self.write_script("stall", STALLING)
        self.process = subprocess.Popen(
            [RALAB, *self.ARGUMENTS, *more], cwd=self.folder, text=True, stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        self.enterContext(self.process)
        self.addCleanup(self.process.kill)
        wait_until((self.folder / "pid").exists)
        self.stalled = self.worker = int((self.folder / "pid").read_text())
        while parent_of(self.worker) != self.process.pid:
            self.worker = parent_of(self.worker)

    def interrupt(self, number=signal.SIGINT):
        self.start("--time-limit", "300")
        wait_until(lambda: (self.folder / "r.json.resume").read_text().count("\n") == 4)
        self.process.send_signal(number)
        message = self.process.communicate()[1]
        self.assertEqual(self.process.returncode, -number)
        wait_until(lambda: not is_alive(self.worker) and not is_alive(self.stalled))
        return message

    def calls_to_finish(self, *more):
        (self.folder / "calls").write_text("\n" * 10)
        self.ralab(*self.ARGUMENTS, "--time-limit", "300", *more, status=1)
        self.assertNotIn("r.json.resume", self.files())
        return len((self.folder / "calls").read_text()) - 10

    def test_ctrl_c_leaves_no_process_and_no_half_report(self):
        self.assertIn("interrupted", self.interrupt())
        self.assertEqual(self.files(), ["a.ra", "calls", "pid", "r.json.resume", "stall"])

    def test_resuming_redoes_nothing_and_gives_the_same_report(self):
        self.interrupt(signal.SIGKILL)
        with open(self.folder / "r.json.resume", "a") as journal:
            journal.write("0123456789abcdef 3 [{\"cut\":")
        self.assertEqual(self.calls_to_finish(), 7)
        resumed = untimed(self.read_report("r.json"))
        self.assertEqual(self.calls_to_finish(), 10)
        self.assertEqual(resumed, untimed(self.read_report("r.json")))

    def test_a_changed_input_is_redone(self):
        self.interrupt()
        self.write("a.ra", many(11))
        self.assertEqual(self.calls_to_finish(), 11)

    def test_a_changed_allocator_starts_afresh(self):
        self.interrupt()
        self.write_script("stall", STALLING + "\n")
        self.assertEqual(self.calls_to_finish(), 10)

    def test_other_options_start_afresh(self):
        self.interrupt()
        self.assertEqual(self.calls_to_finish("--weights", "move=1"), 10)

    def test_two_runs_cannot_share_a_report(self):
        self.start("--time-limit", "300")
        self.assertIn("another ralab", self.ralab(*self.ARGUMENTS, status=2).stderr)
        self.assertIn("r.json.resume", self.files())

    def assert_only_the_fourth_result_says(self, cause):
        self.process.communicate()
        rows = self.read_report("r.json")["results"]
        self.assertEqual([row["status"] for row in rows[::2]], ["ok"] * 10)
        self.assertEqual([row["function"] for row in rows if cause in row.get("message", "")],
                         ["f3"])

    def test_a_crash_costs_one_result(self):
        self.start("--time-limit", "300")
        os.kill(self.worker, signal.SIGKILL)
        self.assert_only_the_fourth_result_says("the allocator crashed (Killed)")

    def test_a_hang_costs_one_result(self):
        self.start("--time-limit", "0.5", "--timeout", "2")
        os.kill(self.worker, signal.SIGSTOP)
        self.assert_only_the_fourth_result_says("the allocator hung")


class Shards(CommandTest):
    def shard(self, part, name, *more):
        self.ralab("compare", "a.ra", "-a", "greedy", "--shard", part, "--json", name, *more)

    @needs("parallel")
    def test_merged_shards_equal_the_single_run(self):
        self.write("in/many.ra", many(20).replace("%sum:gpr", "%sum:nope", 2))
        self.write("in/empty.ra", "")
        arguments = [str(CORPUS), "in", "gone.ra", "-a", "greedy,linear-scan"]
        command = shlex.join([str(RALAB), "compare", *arguments, "-j1"])
        self.run_program("parallel", "--will-cite", command + " --shard {}/5 --json part-{}.json",
                         ":::", *range(1, 6), status=None,
                         env={**os.environ, "PARALLEL_HOME": str(self.folder)})
        parts = [f"part-{n}.json" for n in (3, 1, 5, 2, 4)]
        sizes = [len(self.read_report(part)["results"]) for part in parts]
        self.assertLess(max(sizes), 2 * min(sizes))
        merged = self.parse_report(self.ralab("merge", *parts, "--json", "-", status=2).stdout)
        self.assertEqual(len(merged["errors"]), 4)
        self.assertEqual(untimed(merged), untimed(self.compare(*arguments, status=2)))

    def test_merge_refuses_what_is_not_one_run(self):
        self.write("a.ra", many(4))
        self.shard("1/2", "1.json")
        self.shard("2/2", "2.json")
        self.shard("2/2", "other.json", "--weights", "load=9")
        for parts, cause in ((["1.json"], "shard 2/2 is missing"),
                             (["1.json", "2.json", "2.json"], "is in 2.json too"),
                             (["1.json", "other.json"], "differ in load")):
            self.assertIn(cause, self.ralab("merge", *parts, "-o", "out", status=2).stderr)
            self.assertNotIn("out", self.files())
        self.assertIn("2 functions", self.ralab("merge", "1.json", "--partial").stdout)

    def test_a_report_is_read_however_it_is_laid_out(self):
        self.write("a.ra", many(4))
        report = self.compare("a.ra", "-a", "greedy")
        self.write("r.json", "\ufeff" + json.dumps(report, indent=2, sort_keys=True))
        self.assertEqual(json.loads(self.ralab("merge", "r.json", "-o", "-").stdout), report)


class Memory(CommandTest):
    def peak_kilobytes(self, *arguments):
        done = self.run_program("/usr/bin/time", "-f", "%M", RALAB, *arguments)
        return int(done.stderr.split()[-1])

    @needs("/usr/bin/time")
    def test_memory_does_not_grow_with_the_corpus(self):
        peaks = []
        for count in (2000, 20000):
            self.write("a.ra", many(count).replace("}", ";" * 3000 + "\n}"))
            peaks.append((self.peak_kilobytes("compare", "a.ra", "-a", "greedy", "--json", "r"),
                          self.peak_kilobytes("merge", "r", "--csv", "r.csv")))
        for small, large in zip(*peaks):
            self.assertLess(large, small + 4000)
