#!/usr/bin/env python3
"""Compiles LLVM's CodeGen tests with the plugin, under the verifier, the checker and the audit.

It fails unless all that stock llc compiles is right or refused by name, with under 0.5% refused.
"""

import argparse
import json
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import journal
from journal import LLVM, Failure
from run_lines import TARGETS, find_jobs

SECONDS = 300
MOST_REFUSED = 0.005
OUTCOMES = ["right", "refused", "failed", "stock fails"]
REFUSAL = re.compile(r"error: ralab: .*(is not supported|the plugin (knows|does not hook))")


def fetch_tests():
    folder = journal.BUILD / "sweep"
    folder.mkdir(parents=True, exist_ok=True)
    script = f'. "$0"; unpack_source llvm-toolchain-{LLVM} bookworm-security'
    subprocess.run(["bash", "-ec", script,
                    journal.ROOT / "scripts/real-corpus/packages.sh"], cwd=folder, check=True)
    return folder / f"llvm-toolchain-{LLVM}/llvm/test/CodeGen"


def filters_of(job, settings):
    path = str(settings.tests / job.test)
    return [[{"opt": f"opt-{LLVM}", "llvm-as": f"llvm-as-{LLVM}"}.get(tool, tool),
             *(word.replace("%s", path) for word in words)] for tool, *words in job.filters]


def llc_of(job, settings, *options):
    source = [] if job.filters else [str(settings.tests / job.test)]
    return [f"llc-{LLVM}", *job.flags, *options, *source, "-o", "/dev/null"]


def plugin_options(settings):
    watches = settings.allocator.startswith("llvm-")
    return [f"-load={settings.plugin}", f"-ralab={settings.allocator}",
            "-ralab-report=-" if watches else "-ralab-audit",
            f"-ralab-registers={settings.registers}", "-ralab-time-limit=0.1"]


def find_alarm(report):
    """What the plugin says against LLVM's own allocation."""
    for row in (json.loads(line) for line in report.splitlines() if line.startswith(b'{"')):
        if row["status"] != "ok":
            cause = (row.get("violations") or [row])[0]["message"]
            return f"error: ralab: {row['function']}: {cause}"
    return ""


def judge(job, settings, folder):
    def find_fault(*options):
        try:
            text = b""
            for command in filters_of(job, settings) + [llc_of(job, settings, *options)]:
                text = journal.run(command, SECONDS, input=text, cwd=folder)
        except Failure as failure:
            return str(failure)
        return find_alarm(text)

    fault = find_fault(*plugin_options(settings), "-verify-machineinstrs")
    if fault and find_fault("-verify-machineinstrs"):
        if cause := find_fault():
            return "stock fails", cause
        # The verifier rejects LLVM's own code here.
        fault = find_fault(*plugin_options(settings))
    if not fault:
        return "right", ""
    return "refused" if REFUSAL.search(fault) else "failed", fault


def kind_of(cause):
    """The cause, without the names and numbers that are particular to one test."""
    cause = re.sub(r"(audit of|ralab:(?= \S+:)|function:|on function) \S+", r"\1 F", cause)
    return re.sub(r"'.*?'(?= |$)|[$%][\w.]+|\d+", "_", cause)[:110]


def print_kinds(results, settings):
    kinds = defaultdict(list)
    for job, row in results:
        if row["outcome"] in ("refused", "failed"):
            kinds[row["outcome"], job.target, kind_of(row["cause"])].append((job, row["cause"]))
    for (outcome, target, _), members in sorted(kinds.items()):
        job, cause = min(members, key=lambda pair: (settings.tests / pair[0].test).stat().st_size)
        llc = llc_of(job, settings, *plugin_options(settings), "-verify-machineinstrs")
        print(f"{len(members)} {outcome} on {target}, such as: {cause}\n   ",
              " | ".join(map(shlex.join, filters_of(job, settings) + [llc])))


def summarize(results, left_out):
    for reason, count in left_out.most_common():
        print(f"{count} lines left out, as each {reason}")
    counts = Counter((job.target, row["outcome"]) for job, row in results)
    total = Counter(row["outcome"] for _, row in results)
    print(f"{'':8}", *(f"{outcome:>12}" for outcome in OUTCOMES))
    for target in TARGETS:
        print(f"{target:8}", *(f"{counts[target, outcome]:12}" for outcome in OUTCOMES))
    compiled = len(results) - total["stock fails"]
    print(f"of {compiled} that stock llc compiles, {total['failed']} failed and "
          f"{total['refused']} were refused ({total['refused'] / max(compiled, 1):.2%})")
    return not total["failed"] and total["refused"] < MOST_REFUSED * compiled


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tests", type=Path, help="llvm/test/CodeGen; default: fetch Debian's")
    parser.add_argument("--only", default="", metavar="REGEX", help="on a test's path")
    parser.add_argument("--sample", type=int, metavar="N", help="only the first N jobs")
    parser.add_argument("--allocator", default="greedy")
    parser.add_argument("--registers", type=int, default=0, help="as -ralab-registers")
    journal.add_arguments(parser, "codegen")
    settings = parser.parse_args()
    settings.tests = (settings.tests or fetch_tests()).resolve()
    settings.plugin = settings.plugin.resolve(strict=True)
    jobs, left_out = find_jobs(settings.tests)
    jobs = [job for job in jobs if re.search(settings.only, job.test)][:settings.sample]
    with tempfile.TemporaryDirectory(prefix="ralab-sweep-") as folder:
        results = journal.complete(jobs, lambda job: judge(job, settings, folder), settings,
                                   settled=("right", "stock fails"))
    print_kinds(results, settings)
    return int(not summarize(results, left_out))


if __name__ == "__main__":
    sys.exit(main())
