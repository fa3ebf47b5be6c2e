"""Figures on the code that llc emits, from a meter that trusts nothing that ralab reports."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from common import BASELINE, Bench, Failure, Row, Table, ratio

Reading = dict[str, float]
Readings = dict[str, Reading]  # by function

HEAVIEST_FUNCTION = 500
RATIOS = ("All but `functions`, `failed` and `worse` are ratios to LLVM's greedy. "
          "Lower is better.")


@dataclass
class Pair:
    name: str
    theirs: Reading
    ours: Reading

    def log_ratio(self, figure: str) -> float:
        return math.log((self.ours[figure] + 1) / (self.theirs[figure] + 1))

    @property
    def weight(self) -> float:
        return min(self.theirs["instructions"], HEAVIEST_FUNCTION)


def geometric_mean(pairs: list[Pair], figure: str) -> float | None:
    """A function in which both sides have nothing says nothing."""
    telling = [pair for pair in pairs if pair.ours[figure] or pair.theirs[figure]]
    mean = ratio(sum(pair.weight * pair.log_ratio(figure) for pair in telling),
                 sum(pair.weight for pair in telling))
    return None if mean is None else math.exp(mean)


def ratio_of_sums(pairs: list[Pair], figure: str) -> float | None:
    return ratio(sum(pair.ours[figure] for pair in pairs),
                 sum(pair.theirs[figure] for pair in pairs))


def share_worse(pairs: list[Pair]) -> float | None:
    return ratio(sum(pair.ours["cost"] > 1.1 * pair.theirs["cost"] + 1 for pair in pairs),
                 len(pairs))


def llc_flags(bench: Bench, allocator: str, target: str) -> list[str]:
    """LLVM's allocators run as in a stock llc, without ralab's plugin."""
    name = allocator.removeprefix("llvm-")
    if name == allocator:
        return [f"-load={bench.build / 'ralab-llvm.so'}", f"-ralab={name}", "-ralab-check=false",
                f"-ralab-time-limit={bench.time_limit}"]
    if name == "greedy":
        return []
    if name == "tuned":
        return ["-regalloc-csr-first-time-cost=80000"]
    if target.startswith("gfx"):
        return [f"-sgpr-regalloc={name}", f"-vgpr-regalloc={name}"]
    return [f"-regalloc={name}"] + ["-riscv-rvv-regalloc=basic"] * (name == "basic")


class Meter:
    """Measures each allocator on each file once, however many tables want it."""

    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.readings: dict[tuple[Path, str], Readings] = {}

    def read(self, job: tuple[str, Path, str]) -> Readings:
        target, module, allocator = job
        bench = self.bench
        try:
            output = bench.run("llc-22", "-O2", f"-load={bench.build / 'ralab-meter.so'}",
                               *llc_flags(bench, allocator, target), module, "-o", "/dev/null",
                               timeout=bench.timeout)
        except Failure as failure:
            bench.failures.append(f"{module}, {allocator}: {failure}")
            return {}
        return {row.pop("function"): row for row in map(json.loads, output.splitlines())}

    def measure(self, target: str, allocators: list[str]) -> None:
        """Keeps each function's fastest run. Allocators take turns, so that they share noise."""
        jobs = [(target, module, allocator) for module in self.bench.modules[target]
                for allocator in allocators if (module, allocator) not in self.readings]
        for _ in range(self.bench.runs):
            runs = list(zip(jobs, self.bench.each(self.read, jobs)))
            for (_, module, allocator), readings in runs:
                best = self.readings.setdefault((module, allocator), readings)
                for name, reading in readings.items():
                    best[name]["seconds"] = min(best[name]["seconds"], reading["seconds"])
            jobs = [job for job, readings in runs if readings]

    def pairs(self, target: str, allocator: str, baseline: str = BASELINE) -> list[Pair]:
        return [Pair(f"{module.name}: {name}", theirs, self.readings[module, allocator][name])
                for module in self.bench.modules[target]
                for name, theirs in self.readings[module, baseline].items()
                if name in self.readings[module, allocator]]

    def summary(self, target: str, allocator: str) -> Row:
        pairs = self.pairs(target, allocator)
        return {"target": target, "allocator": allocator, "functions": len(pairs),
                "failed": len(self.pairs(target, BASELINE)) - len(pairs),
                "cost": geometric_mean(pairs, "cost"), "moves": geometric_mean(pairs, "moves"),
                "static moves": ratio_of_sums(pairs, "static_moves"),
                "executed": geometric_mean(pairs, "executed"),
                "vgprs": geometric_mean(pairs, "vgprs"), "worse": share_worse(pairs),
                "time": ratio_of_sums(pairs, "seconds")}

    def worst_functions(self, allocator: str) -> Table:
        losses = [(target, pair) for target in self.bench.modules
                  for pair in self.pairs(target, allocator) if pair.log_ratio("cost") > 0]
        losses.sort(key=lambda loss: -loss[1].weight * loss[1].log_ratio("cost"))
        rows: list[Row] = [{"target": target, "function": pair.name,
                            "instructions": pair.theirs["instructions"],
                            "cost": pair.ours["cost"], "LLVM's cost": pair.theirs["cost"]}
                           for target, pair in losses[:self.bench.worst]]
        return Table("worst", f"Where {allocator} loses most",
                     "By their share of the mean `cost`.", rows)

    def emitted(self) -> Iterator[Table]:
        rows = []
        for target in self.bench.modules:
            allocators = self.bench.allocators_for(target)
            self.measure(target, allocators)
            rows += [self.summary(target, name) for name in allocators if name != BASELINE]
        yield Table("emitted", "Emitted code", RATIOS, rows)
        if self.bench.worst and self.bench.ours:
            yield self.worst_functions(self.bench.ours[0])

    def steps(self) -> Iterator[Table]:
        steps = self.bench.probe("steps")
        names = {f"greedy:no-{step}": summary for step, summary in steps.items()}
        for target in self.bench.modules:
            self.measure(target, ["greedy", *names])
        for figure, mean in [("cost", geometric_mean), ("moves", geometric_mean),
                             ("seconds", ratio_of_sums)]:
            rows: list[Row] = [
                {"allocator": name, "the step": summary,
                 **{target: mean(self.pairs(target, name, "greedy"), figure)
                    for target in self.bench.modules}}
                for name, summary in names.items()]
            yield Table(f"steps-{figure}", f"What each step of greedy is worth: {figure}",
                        "Ratios to the whole of `greedy`, on emitted code.", rows)
