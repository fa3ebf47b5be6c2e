"""Figures on the code that llc emits, from a meter that trusts nothing that ralab reports."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common import BASELINE, LLC, Bench, Failure, Mean, Row, Table, ratio

Reading = dict[str, float]
Readings = dict[str, Reading]  # by function

RATIOS = ("All but `functions`, `failed` and `worse` are ratios to LLVM's greedy. "
          "Lower is better.")
CLIFFS = {"cost": (2, 5), "seconds": (3, 0.001)}  # as a factor on LLVM's figure, and a slack


@dataclass
class Pair:
    name: str
    theirs: Reading
    ours: Reading


def mean_of(pairs: list[Pair], figure: str) -> Mean:
    return Mean.of((pair.ours[figure], pair.theirs[figure], pair.theirs["instructions"])
                   for pair in pairs)


def geometric_mean(pairs: list[Pair], figure: str) -> float | None:
    return mean_of(pairs, figure).mean


def ratio_of_sums(pairs: list[Pair], figure: str) -> float | None:
    return ratio(sum(pair.ours[figure] for pair in pairs),
                 sum(pair.theirs[figure] for pair in pairs))


def cliff_height(pair: Pair, figure: str) -> float:
    """Above 1, the function is past the limit for that figure."""
    factor, slack = CLIFFS[figure]
    return pair.ours[figure] / (factor * max(pair.theirs[figure], 0) + slack)


FIGURES = [("cost", geometric_mean), ("moves", geometric_mean), ("seconds", ratio_of_sums)]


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

    def compile(self, module: Path, flags: list[str]) -> Readings:
        output = self.bench.run(LLC, "-O2", f"-load={self.bench.build / 'ralab-meter.so'}", *flags,
                                module, "-o", "/dev/null", timeout=self.bench.timeout)
        return {row.pop("function"): row for row in map(json.loads, output.splitlines())}

    def read(self, job: tuple[str, Path, str]) -> Readings:
        """Ours are timed with their default estimate, but their code is that for the frequencies
        that the meter scores by. On a GPU those are the default."""
        target, module, allocator = job
        flags = llc_flags(self.bench, allocator, target)
        try:
            timed = self.compile(module, flags)
            if allocator.startswith("llvm-") or target.startswith("gfx"):
                return timed
            scored = (self.readings.get((module, allocator))
                      or self.compile(module, [*flags, "-ralab-frequencies=llvm"]))
        except Failure as failure:
            self.bench.failures.append(f"{module}, {allocator}: {failure}")
            return {}
        return {name: scored[name] | {"seconds": timed[name]["seconds"]} for name in timed}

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
                "vgprs": geometric_mean(pairs, "vgprs"),
                "worse": ratio(mean_of(pairs, "cost").worse, len(pairs)),
                "time": ratio_of_sums(pairs, "seconds")}

    def worst_functions(self, allocator: str) -> Table:
        found = [(target, pair) for target in self.bench.modules
                 for pair in self.pairs(target, allocator)]
        shares = mean_of([pair for _, pair in found], "cost").shares
        ranked = sorted(zip(shares, found), key=lambda item: -item[0])
        losses = [loss for share, loss in ranked if share > 0]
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

    def cliffs(self) -> Iterator[Table]:
        counts: list[Row] = []
        found: list[tuple[float, Row]] = []
        for target in self.bench.modules:
            self.measure(target, [BASELINE, *self.bench.ours])
            for allocator in self.bench.ours:
                pairs = self.pairs(target, allocator)
                past = {figure: [pair for pair in pairs if cliff_height(pair, figure) > 1]
                        for figure in CLIFFS}
                counts.append({"target": target, "allocator": allocator, "functions": len(pairs),
                               **{figure: len(past[figure]) for figure in CLIFFS}})
                found += [(cliff_height(pair, figure),
                           {"target": target, "allocator": allocator, "function": pair.name,
                            "figure": figure, "ours": pair.ours[figure],
                            "LLVM's": pair.theirs[figure]})
                          for figure in CLIFFS for pair in past[figure]]
        yield Table("cliffs", "Cliffs", "Functions that cost over twice LLVM's + 5, or take over "
                    "three times its seconds + 1 ms.", counts)
        if found and self.bench.worst:
            found.sort(key=lambda item: -item[0])
            yield Table("highest-cliffs", "The highest cliffs", "Furthest past the limit first.",
                        [row for _, row in found[:self.bench.worst]])

    def catalogue(self) -> Any:
        return json.loads(self.bench.run(self.bench.build / "ralab", "allocators", "--json=-"))

    def stages(self) -> Iterator[Table]:
        """Over all targets at once. Each pair is the whole of greedy but for those two stages."""
        stages = self.catalogue()["stages"]
        spillers, assigners = ([stage["name"] for stage in stages if stage["decision"] == decision]
                               for decision in ("spill", "assign"))
        names = {(spiller, assigner): f"greedy:spill={spiller}:assign={assigner}"
                 for spiller in spillers for assigner in assigners}
        for target in self.bench.modules:
            self.measure(target, [BASELINE, *names.values()])
        pairs = {key: [pair for target in self.bench.modules for pair in self.pairs(target, name)]
                 for key, name in names.items()}
        for figure, mean in FIGURES:
            rows: list[Row] = [
                {"spill": spiller,
                 **{assigner: mean(pairs[spiller, assigner], figure) for assigner in assigners}}
                for spiller in spillers]
            yield Table(f"stages-{figure}", f"Spillers against assigners: {figure}",
                        "Ratios to LLVM's greedy, on emitted code.", rows)

    def steps(self) -> Iterator[Table]:
        catalogue = self.catalogue()
        greedy = next(item for item in catalogue["allocators"] if item["name"] == "greedy")
        steps = {item["name"]: item["summary"] for item in catalogue["parameters"]
                 if greedy["parameters"].get(item["name"]) is True}
        names = {f"greedy:no-{step}": summary for step, summary in steps.items()}
        for target in self.bench.modules:
            self.measure(target, ["greedy", *names])
        for figure, mean in FIGURES:
            rows: list[Row] = [
                {"allocator": name, "the step": summary,
                 **{target: mean(self.pairs(target, name, "greedy"), figure)
                    for target in self.bench.modules}}
                for name, summary in names.items()]
            yield Table(f"steps-{figure}", f"What each step of greedy is worth: {figure}",
                        "Ratios to the whole of `greedy`, on emitted code.", rows)
