"""What the parts of the benchmark share: settings, running programs, and tables."""

import json
import math
import os
import re
import subprocess
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("RALAB_BUILD", ROOT / "build")).resolve()
LLC = "llc-" + (ROOT / ".llvm-version").read_text().strip()
BASELINE = "llvm-greedy"
TARGETS = ["x86_64", "ppc64le", "riscv64", "aarch64", "gfx900", "gfx90a", "gfx1100"]

Cell = str | float | None
Row = dict[str, Cell]
Item = TypeVar("Item")
Result = TypeVar("Result")


class Failure(Exception):
    """A program that the benchmark runs did not do its job."""


def run(*command: str | Path, timeout: float | None = None, given: str | None = None) -> str:
    """The program's output."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace",
                              timeout=timeout, input=given)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Failure(str(error)) from error
    if done.returncode:
        line = re.search(r"^.*error.*$", done.stderr, re.IGNORECASE | re.MULTILINE)
        cause = line.group() if line else done.stderr.strip().rpartition("\n")[2]
        raise Failure(f"{Path(command[0]).name} exited with {done.returncode}: {cause}")
    return done.stdout


def ask_probe(question: str, data: Any) -> Any:
    return json.loads(run(BUILD / "ralab-probe", question, given=json.dumps(data)))


@dataclass
class Mean:
    """Of ratios, as `ralab compare` takes it."""

    mean: float | None  # None if both sides have nothing anywhere
    worse: int
    shares: list[float]  # what each pair adds to the mean's logarithm, up to a common factor

    @staticmethod
    def of(pairs: Iterable[tuple[float, float, float]]) -> "Mean":
        """Each pair is ours, theirs and its size."""
        return Mean(**ask_probe("mean", list(pairs)))


@dataclass
class Table:
    name: str
    title: str
    note: str
    rows: list[Row]

    def markdown(self) -> str:
        columns = list(self.rows[0]) if self.rows else []
        cells = [columns, *([row[column] for column in columns] for row in self.rows)]
        text = ask_probe("table", cells).rstrip() or "None."
        return f"## {self.title}\n\n{self.note}\n\n{text}\n"


def ratio(ours: float, theirs: float) -> float | None:
    return ours / theirs if theirs else None


def target_of(module: Path) -> str:
    answer = run(LLC, f"-load={BUILD / 'ralab-llvm.so'}", f"-ralab-print-processor={module}")
    facts = dict(line.split(": ", 1) for line in answer.splitlines())
    if "architecture" not in facts:
        raise Failure(f"{module} names no target triple")
    if facts["architecture"] == "amdgcn":
        return facts.get("processor", "amdgcn")
    return facts["architecture"].replace("powerpc", "ppc")


def find_modules(paths: list[Path], targets: list[str]) -> dict[str, list[Path]]:
    """The .ll files by target. Choosing all built-in targets includes other processors too."""
    modules = defaultdict(list)
    for path in paths:
        found = sorted(path.rglob("*.ll")) if path.is_dir() else [path]
        if not found or not path.exists():
            raise Failure(f"{path} holds no .ll file; ./dev real-corpus makes build/real")
        for module in found:
            modules[target_of(module)].append(module)
    others = sorted(modules.keys() - TARGETS) if set(targets) == set(TARGETS) else []
    return {target: modules[target] for target in targets + others if target in modules}


def sample(modules: list[Path], share: float, seed: int) -> list[Path]:
    """At least one file, by its name alone, so that a larger share includes a smaller one."""
    shuffled = sorted(modules, key=lambda module: zlib.crc32(f"{module.name}{seed}".encode()))
    return sorted(shuffled[:math.ceil(share * len(modules))])


@dataclass
class Bench:
    build: Path
    scratch: Path
    modules: dict[str, list[Path]]
    targets: list[str]
    allocators: list[str]
    sizes: list[int]
    runs: int
    jobs: int
    worst: int
    timeout: float
    time_limit: float
    failures: list[str] = field(default_factory=list)

    @property
    def ours(self) -> list[str]:
        return [name for name in self.allocators if not name.startswith("llvm-")]

    def allocators_for(self, target: str) -> list[str]:
        """The baseline first. LLVM has no PBQP allocator for AMDGPU."""
        names = dict.fromkeys([BASELINE, *self.allocators])
        return [name for name in names if name != "llvm-pbqp" or not target.startswith("gfx")]

    def run(self, *command: str | Path, timeout: float | None = None) -> str:
        return run(*command, timeout=timeout)

    def probe(self, *arguments: str | Path) -> Any:
        return json.loads(self.run(self.build / "ralab-probe", *arguments, timeout=self.timeout))

    def each(self, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        pool = ThreadPoolExecutor(self.jobs)
        try:
            return list(pool.map(work, items))
        finally:
            pool.shutdown(cancel_futures=True)
