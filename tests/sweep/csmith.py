#!/usr/bin/env python3
"""Runs Csmith's random programs under qemu, built with the plugin and without, and compares them.

Each program gets one processor, level, register limit and allocator, and is compiled under the
verifier, the checker and the audit.
"""

import argparse
import itertools
import random
import sys
import tempfile
from collections import Counter
from typing import NamedTuple

import journal
from journal import LLVM, Failure

sys.path.append(str(journal.ROOT / "tests/exec"))
from run import TARGETS  # noqa: E402

LEVELS = ["-O0", "-O1", "-O2", "-O3", "-Os"]
LIMITS = [0, 4, 6, 10]
ALLOCATORS = ["greedy", "linear-scan", "graph-colouring", "ssa"]
COMPILE_SECONDS, STOCK_SECONDS, RUN_SECONDS = 300, 1, 20
SEEDS_PER_JOB = 100


class Job(NamedTuple):
    number: int
    target: str
    level: str
    limit: int
    allocator: str

    @property
    def key(self):
        return " ".join(map(str, self))


def plan(count, targets):
    mixes = list(itertools.product(targets, LEVELS, LIMITS, ALLOCATORS))
    random.Random(0).shuffle(mixes)
    return [Job(number, *mix) for number, mix in zip(range(count), itertools.cycle(mixes))]


class Trial:
    def __init__(self, job, folder):
        self.job, self.folder = job, folder
        self.target = TARGETS[job.target]

    def clang(self, *words):
        journal.run([f"clang-{LLVM}", f"--target={self.target.triple}", self.target.flag, "-w",
                     self.job.level, *words], COMPILE_SECONDS, cwd=self.folder)

    def generate(self, seed):
        journal.run(["csmith", "--seed", seed, "--max-funcs", 4, "-o", "program.c"],
                    COMPILE_SECONDS, cwd=self.folder)
        self.clang("-I/usr/include/csmith", "-c", "-emit-llvm", "program.c")

    def build(self, *options):
        self.clang("-Xclang", "-disable-llvm-passes", *options, "program.bc", "-static",
                   "-fuse-ld=lld", "-o", "program")

    def execute(self, seconds):
        return journal.run([*self.target.qemu.split(), "program"], seconds, cwd=self.folder)

    def find_program(self):
        """Some of Csmith's programs never end. The job then takes its next seed."""
        for seed in range(self.job.number * SEEDS_PER_JOB, (self.job.number + 1) * SEEDS_PER_JOB):
            self.generate(seed)
            self.build()
            try:
                return seed, self.execute(STOCK_SECONDS)
            except Failure:
                continue
        raise Failure("no stock build runs to its end")


def judge(job, settings):
    options = [f"-fplugin={settings.plugin}"]
    for option in (f"ralab={job.allocator}", f"ralab-registers={job.limit}", "ralab-audit",
                   "verify-machineinstrs"):
        options += ["-mllvm", f"-{option}"]
    with tempfile.TemporaryDirectory(prefix="ralab-csmith-") as folder:
        trial, seed = Trial(job, folder), None
        try:
            seed, expected = trial.find_program()
            trial.build(*options)
            if (output := trial.execute(RUN_SECONDS)) != expected or b"checksum" not in output:
                raise Failure(f"printed {output!r} where stock has {expected!r}")
        except Failure as failure:
            return "failed", f"seed {seed}: {failure}"
    return "right", ""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--target", choices=TARGETS, action="append", help="default: all")
    journal.add_arguments(parser, "csmith")
    settings = parser.parse_args()
    settings.plugin = settings.plugin.resolve(strict=True)
    jobs = plan(settings.count, settings.target or TARGETS)
    results = journal.complete(jobs, lambda job: judge(job, settings), settings,
                               settled=("right",))
    for job, row in results:
        if row["outcome"] != "right":
            print(f"FAILED {job.key}: {row['cause']}")
    outcomes = Counter(row["outcome"] for _, row in results)
    print(f"{outcomes['right']} of {len(results)} programs agree with stock clang")
    return int(outcomes["right"] < len(results))


if __name__ == "__main__":
    sys.exit(main())
