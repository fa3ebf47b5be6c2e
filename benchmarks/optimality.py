#!/usr/bin/env python3
"""How much ilp proves on real code, and how far LLVM's greedy and ours are from the optimum."""

import argparse
import json
import os
import random
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common import BASELINE, BUILD, TARGETS, Mean, Row, Table

ILP = "ilp-cpu"
STORED = "stored"
Result = dict[str, Any]


@dataclass(frozen=True)
class Band:
    """The functions of some sizes."""

    low: int
    high: int
    seconds: float

    @property
    def name(self) -> str:
        return f"{self.low:,} to {self.high:,}"


BANDS = [Band(1, 50, 5), Band(51, 150, 5), Band(151, 1000, 5), Band(1001, 10000, 60)]


@dataclass
class Function:
    target: str
    band: Band
    size: int
    llvm: float | None  # None if its allocation could not be followed
    greedy: float
    best: float
    bound: float
    proven: bool


def compare(options: argparse.Namespace, report: str, *arguments: str | Path) -> list[Result]:
    """Runs `ralab compare`, unless its report is there already."""
    path = options.reports / f"{report}.json"
    if not path.exists():
        subprocess.run([options.build / "ralab", "compare", *arguments, "--json", path,
                        "--timeout", "0", "-j", str(options.jobs)],
                       stdout=subprocess.DEVNULL, check=True)
    return [row for row in json.loads(path.read_text())["results"] if row["cost"] is not None]


def only(names: list[str]) -> list[str]:
    """The arguments that choose just these functions."""
    return ["--filter", "^(" + "|".join(re.sub(r"[.$]", r"\\\g<0>", name) for name in names) + ")$"]


def store(options: argparse.Namespace, target: str) -> Path:
    """A folder of the target's modules with LLVM's allocations, so that llc runs once on each."""
    folder: Path = options.reports / target
    folder.mkdir(parents=True, exist_ok=True)
    for module in sorted((options.corpus / target).glob("*.ll")):
        stored = folder / f"{module.stem}.ra"
        if not stored.exists():
            subprocess.run([options.build / "ralab", "alloc", module, "-a", BASELINE, "-o", stored],
                           check=False)
    return folder


def solve(options: argparse.Namespace, target: str, band: Band, greedy: Result) -> Function:
    rows = {row["allocator"]: row for row in compare(
        options, f"{target}/{Path(greedy['file']).stem}-{greedy['index']}", greedy["file"],
        *only([greedy["function"]]), "-a", f"{STORED},{ILP}", "--time-limit", str(band.seconds))}
    ilp = rows[ILP]
    return Function(target, band, ilp["instructions"],
                    rows[STORED]["cost"] if STORED in rows else None,
                    greedy["cost"], ilp["cost"], ilp["lower_bound"], ilp["optimal"])


def measure(options: argparse.Namespace, target: str, band: Band, count: int) -> list[Function]:
    costly = [row for row in compare(options, target, store(options, target), "-a", "greedy")
              if row["cost"] > 0 and band.low <= row["instructions"] <= band.high]
    # Each function draws its own lot, so a change to greedy leaves the sample much as it was.
    costly.sort(key=lambda row: random.Random(
        f"{options.seed} {target} {Path(row['file']).stem} {row['index']}").random())
    with ThreadPoolExecutor(options.jobs or os.cpu_count()) as pool:
        return list(pool.map(lambda row: solve(options, target, band, row), costly[:count]))


def excess(functions: list[Function], cost: str, base: str) -> str:
    mean = Mean.of((getattr(one, cost), getattr(one, base), one.size) for one in functions
                   if getattr(one, cost) is not None).mean
    return f"{(mean or 1) - 1:.1%}"


def proof_row(name: str, functions: list[Function]) -> Row:
    row: Row = {"target": name}
    for band in BANDS:
        own = [one for one in functions if one.band == band and one.best > 0]
        row[band.name] = (f"{sum(one.proven for one in own)} of {len(own)}, "
                          f"{excess(own, 'best', 'bound')}" if own else "")
    return row


def distance_row(name: str, functions: list[Function]) -> Row:
    proven = [one for one in functions if one.proven]
    row: Row = {"target": name, "proven": len(proven),
                BASELINE: excess(proven, "llvm", "best"),
                "greedy": excess(proven, "greedy", "best"), "all": len(functions)}
    for label, cost in ((BASELINE, "llvm"), ("greedy", "greedy")):
        row[f"{label}, all"] = (f"{excess(functions, cost, 'best')} to "
                                f"{excess(functions, cost, 'bound')}")
    return row


def print_corpus(options: argparse.Namespace) -> None:
    groups = {target: [function for band, count in zip(BANDS, options.samples)
                       for function in measure(options, target, band, count)]
              for target in options.targets}
    groups["all"] = [function for functions in groups.values() for function in functions]
    print(Table("proofs", "Proven optimal, and the cost above the bound",
                "By instructions, of the functions whose least known cost is not zero.",
                [proof_row(*group) for group in groups.items()]).markdown())
    print(Table("distance", "Cost above the optimum",
                "Over all functions, the optimum lies between ilp's cost and its bound.",
                [distance_row(*group) for group in groups.items()]).markdown())


def program_row(options: argparse.Namespace, module: Path, counts: Path) -> Row:
    """Each function's cost counts as often as it was called."""
    blocks: dict[str, list[int]] = {
        entry["function"]: entry["blocks"]
        for entry in json.loads(counts.read_text())["counts"] if entry["blocks"]}
    hot = sorted(blocks, key=lambda name: -sum(blocks[name]))[:options.hottest]
    name = f"{module.parent.name} {module.stem}"
    rows = compare(options, name.replace(" ", "-"), module, "--counts", counts, *only(hot),
                   "-a", f"{BASELINE},greedy,{ILP}", "--time-limit", str(options.hot_seconds))

    def total(allocator: str, field: str = "cost") -> float:
        return float(sum(row[field] * blocks[row["function"]][0]
                         for row in rows if row["allocator"] == allocator))

    llvm = total(BASELINE)
    share = sum(sum(blocks[one]) for one in hot) / sum(sum(runs) for runs in blocks.values())
    solved = [row for row in rows if row["allocator"] == ILP]
    return {"program": name,
            "blocks run": f"{share:.0%}",
            "proven": f"{sum(row['optimal'] for row in solved)} of {len(solved)}",
            f"{BASELINE}, millions": llvm / 1e6,
            **{label: cost / llvm if llvm else None for label, cost in (
                ("greedy", total("greedy")), ("ilp", total(ILP)),
                ("bound", total(ILP, "lower_bound")))}}


def print_programs(options: argparse.Namespace) -> None:
    print(Table("hot", "The least cost in hot functions", f"As ratios to {BASELINE}'s.",
                [program_row(options, module, options.counts / target / f"{module.stem}.json")
                 for target in options.targets
                 for module in sorted((options.corpus / target).glob("*.bc"))]).markdown())


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("corpus", nargs="?", type=Path, default=BUILD / "real",
                        help="a folder for each target, of .ll files, or with --counts of programs "
                             "as .bc files")
    parser.add_argument("--targets", nargs="+", choices=TARGETS, default=TARGETS)
    parser.add_argument("--build", type=Path, default=BUILD, help="where ralab is")
    parser.add_argument("--reports", type=Path, default=BUILD / "optimality",
                        help="where the reports of compare go; those that are there are kept")
    parser.add_argument("--samples", type=int, nargs=len(BANDS), default=[40] * len(BANDS),
                        metavar="N", help="functions of each target, for each band of sizes: "
                        + "; ".join(band.name for band in BANDS))
    parser.add_argument("--seed", type=int, default=1, help="which sample")
    parser.add_argument("--counts", type=Path, help="a folder for each target, of reports of "
                        "'ralab measure' that are named as the programs are")
    parser.add_argument("--hottest", type=int, default=5,
                        help="functions of each program, by the blocks that they ran")
    parser.add_argument("--hot-seconds", type=float, default=10,
                        help="processor time for each of those")
    parser.add_argument("-j", "--jobs", type=int, default=0, help="0 is one for each core")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    try:
        options.reports.mkdir(parents=True, exist_ok=True)
        (print_programs if options.counts else print_corpus)(options)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"optimality.py: {error}")


if __name__ == "__main__":
    main()
