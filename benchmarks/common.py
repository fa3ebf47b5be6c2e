"""What the parts of the benchmark share: settings, running programs, and tables."""

import json
import math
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
BASELINE = "llvm-greedy"
TARGETS = ["ppc64le", "riscv64", "aarch64", "gfx900", "gfx90a", "gfx1100"]

Cell = str | float | None
Row = dict[str, Cell]
Item = TypeVar("Item")
Result = TypeVar("Result")


class Failure(Exception):
    """A program that the benchmark runs did not do its job."""


@dataclass
class Table:
    name: str
    title: str
    note: str
    rows: list[Row]

    def markdown(self) -> str:
        columns = list(self.rows[0]) if self.rows else []
        rules = ["---" if isinstance(self.rows[0][column], str) else "--:" for column in columns]
        body = [[format_cell(row[column]) for column in columns] for row in self.rows]
        lines = ["| " + " | ".join(cells) + " |" for cells in [columns, rules, *body]]
        text = "\n".join(lines) if body else "None."
        return f"## {self.title}\n\n{self.note}\n\n{text}\n"


def format_cell(cell: Cell) -> str:
    if isinstance(cell, str):
        return re.sub(r"([\\|`*<\[])", r"\\\1", cell).replace("\n", " ")
    if cell is None:
        return ""
    if isinstance(cell, int) or abs(cell) >= 100:
        return f"{cell:,.0f}"
    return f"{cell:.3f}" if abs(cell) < 10 else f"{cell:.1f}"


def ratio(ours: float, theirs: float) -> float | None:
    return ours / theirs if theirs else None


def target_of(module: Path) -> str:
    text = module.read_text(errors="replace")
    if gpu := re.search(r'"target-cpu"="(gfx\w+)"', text):
        return gpu.group(1)
    triple = re.search(r'^target triple = "([^-"]+)', text, re.MULTILINE)
    if not triple:
        raise Failure(f"{module} names no target triple")
    return triple.group(1).replace("powerpc", "ppc")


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
        """The program's output."""
        try:
            done = subprocess.run(command, capture_output=True, text=True, errors="replace",
                                  timeout=timeout)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Failure(str(error)) from error
        if done.returncode:
            line = re.search(r"^.*error.*$", done.stderr, re.IGNORECASE | re.MULTILINE)
            cause = line.group() if line else done.stderr.strip().rpartition("\n")[2]
            raise Failure(f"{Path(command[0]).name} exited with {done.returncode}: {cause}")
        return done.stdout

    def probe(self, *arguments: str | Path) -> Any:
        return json.loads(self.run(self.build / "ralab-probe", *arguments, timeout=self.timeout))

    def each(self, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        pool = ThreadPoolExecutor(self.jobs)
        try:
            return list(pool.map(work, items))
        finally:
            pool.shutdown(cancel_futures=True)
