#!/usr/bin/env python3
"""Runs programs under qemu, and compares their output with ralab's allocators to stock clang's.

Each program is optimized once, and then goes through clang's back end with and without the plugin,
with LLVM's machine verifier on. Without --quick, Eigen and Highway come from `./dev real-corpus`.
"""

import argparse
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import kernels

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
LLVM = (ROOT / ".llvm-version").read_text().strip()
BUILD = Path(os.environ.get("RALAB_BUILD", ROOT / "build"))
PROGRAMS = HERE / "programs"
SKIPPED = 77
LEAST_LOCATIONS = 0.9


class Target(NamedTuple):
    triple: str
    flag: str
    qemu: str

    @property
    def headers(self):
        """Where Debian has those of the C library, for the host or for cross compilers."""
        is_host = self.triple.startswith(f"{platform.machine()}-")
        return f"/usr/include/{self.triple}" if is_host else f"/usr/{self.triple}/include"


TARGETS = {
    "x86_64": Target("x86_64-linux-gnu", "-march=x86-64-v3", "qemu-x86_64 -cpu max"),
    "ppc64le": Target("powerpc64le-linux-gnu", "-mcpu=pwr10", "qemu-ppc64le -cpu power10"),
    "riscv64": Target("riscv64-linux-gnu", "-march=rv64gcv",
                      "qemu-riscv64 -cpu rv64,v=true,vlen=128,vext_spec=v1.0"),
    "aarch64": Target("aarch64-linux-gnu", "-march=armv8-a+sve2",
                      "qemu-aarch64 -cpu max,sve256=on"),
}
LEVELS = {"O0": ["-O0"], "O2": ["-O2"], "O2-g": ["-O2", "-g"]}


class Program(NamedTuple):
    """A `source` with a `count` is a module of kernels; see kernels.py."""
    name: str
    source: str
    targets: tuple = tuple(TARGETS)
    small: bool = False
    count: int = 0
    compared_buffers: int = kernels.BUFFERS
    only: str = ""


ALL_PROGRAMS = [
    Program("control", f"{PROGRAMS}/control.c", small=True),
    Program("exceptions", f"{PROGRAMS}/exceptions.cpp", small=True),
    Program("x86", f"{PROGRAMS}/x86.c", ("x86_64",), small=True),
    Program("avx2", f"{ROOT}/corpus/src/avx2.c", ("x86_64",), small=True, count=5),
    Program("mma", f"{ROOT}/corpus/src/mma.c", ("ppc64le",), small=True, count=5),
    Program("rvv", f"{ROOT}/corpus/src/rvv.c", ("riscv64",), small=True, count=45),
    Program("neon", f"{ROOT}/corpus/src/neon.c", ("aarch64",), small=True, count=5),
    Program("sve", f"{ROOT}/corpus/src/sve.c", ("aarch64",), small=True, count=45),
    Program("forms", f"{ROOT}/corpus/src/forms.c", small=True, count=5),
    Program("stb_image", f"{PROGRAMS}/images.c"),
    Program("stb_sprintf_dxt", f"{PROGRAMS}/text_and_textures.c"),
    Program("xxhash", f"{PROGRAMS}/hashes.c"),
    Program("eigen_gemm", "{real}/eigen_gemm.ll", count=47, only="^@_Z4gebp"),
    Program("eigen_gemm_sve", "{real}/eigen_gemm_sve.ll", ("aarch64",), count=47, only="^@_Z4gebp"),
    Program("hwy_math", "{real}/hwy_math.ll", count=96),
    Program("hwy_math_neon", "{real}/hwy_math_neon.ll", ("aarch64",), count=96),
    # Its scratch buffer gets undefined lanes.
    Program("hwy_sort", "{real}/hwy_sort.ll", ("x86_64", "riscv64", "aarch64"), count=3001,
            compared_buffers=1, only="^@_Z6vqsort"),
]


class Failure(Exception):
    pass


def variants(program, level, quick):
    """Pairs of an allocator and the registers that it is cut to, or 0."""
    if quick and not program.small:
        return [("greedy", 0)] if (program.name, level) == ("stb_image", "O2-g") else []
    if quick:
        return {"O0": [("greedy", 0)], "O2": [("greedy", 0), ("greedy", 4), ("linear-scan", 4)],
                "O2-g": [("linear-scan", 0), ("graph-colouring", 4), ("ssa", 4)]}[level]
    # The real corpus is optimized already, and has no debug information.
    if program.source.endswith(".ll") and level == "O2-g":
        return []
    heuristics = [(name, limit) for name in ("greedy", "linear-scan", "graph-colouring", "ssa")
                  for limit in (0, 4)]
    return heuristics + [("ilp", 0), ("ilp", 4)] * program.small


def execute(*command):
    words = [str(word) for word in command]
    try:
        done = subprocess.run(words, capture_output=True, text=True, errors="replace", timeout=600)
    except subprocess.TimeoutExpired as expired:
        raise Failure(f"{' '.join(words)}\ndid not finish") from expired
    if done.returncode:
        cause = re.split(r"\n *#0 0x|PLEASE submit", done.stderr)[0][-2000:]
        raise Failure(f"{' '.join(words)}\nexit status {done.returncode}\n{cause}")
    return done.stdout


def without_truncating_conversions(module):
    """qemu 7.2 aborts on RVV's vfcvt.rtz, so these get the dynamic rounding mode instead."""
    module = re.sub(r"^declare .*cvt\.rtz\..*", "", module, flags=re.M)
    return re.sub(r"(@llvm\.riscv\.vf[nw]?cvt)\.rtz(\..*)(, i64 [^,)]+\))", r"\1\2, i64 7\3",
                  module)


class Build:
    """One program for one target at one level, in a folder of its own."""

    def __init__(self, program, target, level, settings):
        self.program, self.target, self.level = program, target, level
        self.settings = settings
        self.label = f"{program.name} {target} {level}"
        self.folder = settings.folder / self.label.replace(" ", "-")
        self.folder.mkdir(parents=True, exist_ok=True)
        self.module = self.folder / "module.ll"
        self.clang = [f"clang-{LLVM}", f"--target={TARGETS[target].triple}", TARGETS[target].flag,
                      "-ffp-contract=off", "-w", *LEVELS[level]]

    def optimize(self):
        source = self.program.source.replace("{real}", f"{self.settings.real}/{self.target}")
        if source.endswith(".ll"):
            self.module.write_text(without_truncating_conversions(Path(source).read_text()))
        else:
            # The host's headers come last, and only for the libraries that are all header.
            execute(*self.clang, "-nostdlibinc", "-idirafter", TARGETS[self.target].headers,
                    "-idirafter", "/usr/include",
                    "-S", "-emit-llvm", source, "-o", self.module)
        if self.program.count:
            self.module.write_text(kernels.add_callers(
                self.module.read_text(), self.program.count, self.program.compared_buffers,
                self.program.only))
            execute(*self.clang, "-O2", "-g0", "-c", PROGRAMS / "kernels_main.c", "-o",
                    self.folder / "main.o")

    def run(self, name, options):
        """The output of the program, and its object file."""
        code, program = self.folder / f"{name}.o", self.folder / name
        execute(*self.clang, "-Xclang", "-disable-llvm-passes", *options, "-c", self.module,
                "-o", code)
        main = [self.folder / "main.o"] if self.program.count else []
        execute(*self.clang, "-static", "-fuse-ld=lld", code, *main, "-lstdc++", "-lm",
                "-o", program)
        output = execute(*TARGETS[self.target].qemu.split(), program)
        program.unlink()
        if not output:
            raise Failure(f"{program} printed nothing")
        return output, code


def count_locations(code):
    """Variables that have a location, and the share of their scopes that it covers."""
    counts = json.loads(execute(f"llvm-dwarfdump-{LLVM}", "--statistics", code))
    scopes = "sum_all_variables(#bytes in parent scope"
    return Counter(variables=counts["#source variables with location"], scopes=counts[f"{scopes})"],
                   covered=counts[f"{scopes} covered by DW_AT_location)"])


def test(build, wanted):
    """The failures, and for each allocator its counts of locations and stock's."""
    failures, locations = [], {}
    try:
        build.optimize()
        expected, stock = build.run("stock", [])
        # LLVM's greedy loses the output of an `asm goto` here; see docs/checking-llvm.md.
        if (build.program.name, build.target) == ("control", "x86_64"):
            expected, _ = build.run("unoptimized", ["-O0"])
    except Failure as failure:
        return [f"{build.label}, stock: {failure}"] * len(wanted), locations
    for allocator, limit in wanted:
        options = [f"-fplugin={build.settings.plugin}"]
        for option in (f"ralab={allocator}", f"ralab-registers={limit}", "ralab-time-limit=0.1",
                       "ralab-audit", "verify-machineinstrs"):
            options += ["-mllvm", f"-{option}"]
        # This late pass moves a use past the instruction that kills its register. The code is
        # right but fails the verifier, and with few registers that pattern is common.
        if limit and build.target == "ppc64le":
            options += ["-mllvm", "-ppc-late-peephole=false"]
        try:
            output, code = build.run(f"{Path(allocator).stem}-{limit}", options)
            for ours, theirs in zip(output.splitlines() + [""], expected.splitlines() + [""]):
                if ours != theirs:
                    raise Failure(f"printed {ours!r} where stock has {theirs!r}")
            if build.level == "O2-g" and not limit:
                locations[allocator] = count_locations(code), count_locations(stock)
        except Failure as failure:
            failures.append(f"{build.label}, {allocator}, {limit or 'all'} registers: {failure}")
    print(f"{build.label}: {len(wanted) - len(failures)} of {len(wanted)} agree", flush=True)
    return failures, locations


def judge_locations(builds, results):
    totals, failures = {}, []
    for build, (_, locations) in zip(builds, results):
        for allocator, counts in locations.items():
            sums = totals.setdefault((build.target, allocator), (Counter(), Counter()))
            for total, count in zip(sums, counts):
                total.update(count)
    for (target, allocator), (ours, stock) in sorted(totals.items()):
        variables = ours["variables"] / stock["variables"]
        covered = ours["covered"] / ours["scopes"] / (stock["covered"] / stock["scopes"])
        line = (f"{target} {allocator} -g: {variables:.1%} of stock's {stock['variables']} "
                f"variables have a location, covering {covered:.1%} as much of their scopes")
        print(line)
        if min(variables, covered) < LEAST_LOCATIONS:
            failures.append(line)
    return failures


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="the subset that CTest runs")
    parser.add_argument("--target", choices=TARGETS, action="append", help="default: all")
    parser.add_argument("--level", choices=LEVELS, action="append", help="default: all")
    parser.add_argument("--program", default="", metavar="REGEX")
    parser.add_argument("--allocator", metavar="NAME", help="this one instead, such as a .so")
    parser.add_argument("--plugin", type=Path, default=BUILD / "ralab-llvm.so")
    parser.add_argument("--real", type=Path, default=BUILD / "real", help="the real corpus")
    parser.add_argument("--keep", type=Path, dest="folder", help="leave modules and objects here")
    parser.add_argument("-j", type=int, default=os.cpu_count(), dest="jobs")
    return parser.parse_args()


def missing_tools(settings):
    needed = [f"clang-{LLVM}", f"ld.lld-{LLVM}", f"llvm-dwarfdump-{LLVM}"]
    files = [settings.plugin, "/usr/include/stb/stb_image.h", "/usr/include/xxhash.h"]
    for target in settings.target:
        needed.append(TARGETS[target].qemu.split()[0])
        files.append(f"{TARGETS[target].headers}/c++")
    return [tool for tool in needed if not shutil.which(tool)] + [
        str(file) for file in files if not os.path.exists(file)]


def run_matrix(settings):
    plan = []
    for program in ALL_PROGRAMS:
        for target in (target for target in program.targets if target in settings.target):
            for level in settings.level or LEVELS:
                wanted = variants(program, level, settings.quick)
                if settings.allocator:
                    wanted = sorted({(settings.allocator, limit) for _, limit in wanted})
                if wanted and re.search(settings.program, program.name):
                    plan.append((Build(program, target, level, settings), wanted))
    if not plan:
        sys.exit("no program matches")
    builds = [build for build, _ in plan]
    if not settings.real.exists() and any("{real}" in build.program.source for build in builds):
        subprocess.run([ROOT / "dev", "real-corpus"], check=True)
    with ThreadPoolExecutor(settings.jobs) as pool:
        results = list(pool.map(lambda job: test(*job), plan))
    failures = [failure for found, _ in results for failure in found]
    runs = sum(len(wanted) for _, wanted in plan)
    print(f"{runs - len(failures)} of {runs} runs agree with stock clang")
    failures += judge_locations(builds, results)
    for failure in dict.fromkeys(failures):
        print(f"FAILED {failure}", file=sys.stderr)
    return int(bool(failures))


def main():
    settings = parse_arguments()
    settings.target = settings.target or list(TARGETS)
    if missing := missing_tools(settings):
        print(f"needs {', '.join(missing)}", file=sys.stderr)
        return SKIPPED
    with tempfile.TemporaryDirectory(prefix="ralab-exec-") as temporary:
        settings.folder = settings.folder or Path(temporary)
        return run_matrix(settings)


if __name__ == "__main__":
    sys.exit(main())
