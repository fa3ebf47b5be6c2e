#!/usr/bin/env python3
"""How much ilp proves on real code, and how far LLVM's greedy and ours are from the optimum."""

import argparse
import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common import BASELINE, BUILD, TARGETS, Mean, Row, Table, ratio

ILP = "ilp-cpu"
SMALL, MEDIUM, LARGE = 50, 150, 1000


@dataclass
class Function:
    target: str
    size: int
    weight: float  # how many of the corpus's functions it stands for
    llvm: float
    greedy: float
    best: float
    bound: float
    proven: bool

    @property
    def gap(self) -> float:
        return 1 - self.bound / self.best if self.best else 0


def compare(options: argparse.Namespace, sizes: range, share: float) -> list[Function]:
    report = options.reports / f"optimality-{sizes.start}-{sizes[-1]}.json"
    if not options.reuse:
        subprocess.run([options.build / "ralab", "compare", *options.paths,
                        "-a", f"{BASELINE},greedy,{ILP}", "--json", report, "--timeout", "0",
                        "--min-size", str(sizes.start), "--max-size", str(sizes[-1]),
                        "--sample", str(share), "--seed", str(options.seed),
                        "--time-limit", str(options.time_limit), "-j", str(options.jobs)],
                       stdout=subprocess.DEVNULL, check=True)
    rows: dict[tuple[str, str], dict[str, Any]] = {}
    for row in json.loads(report.read_text())["results"]:
        if row["cost"] is not None:
            rows.setdefault((row["file"], row["function"]), {})[row["allocator"]] = row
    return [Function(row[ILP]["target"], row[ILP]["instructions"], 1 / share,
                     row[BASELINE]["cost"], row["greedy"]["cost"], row[ILP]["cost"],
                     row[ILP]["lower_bound"], row[ILP]["optimal"])
            for row in rows.values() if len(row) == 3]


def proven(functions: list[Function], low: int, high: int) -> str:
    chosen = [function.proven for function in functions if low <= function.size <= high]
    return f"{sum(chosen)} of {len(chosen)} ({sum(chosen) / len(chosen):.0%})" if chosen else ""


def median_gap(functions: list[Function]) -> str:
    left = sum(function.weight for function in functions) / 2
    for function in sorted(functions, key=lambda function: function.gap):
        left -= function.weight
        if left <= 0:
            return f"{function.gap:.1%}"
    return ""


def proof_row(target: str, functions: list[Function]) -> Row:
    costly = [function for function in functions if function.best > 0]
    return {"target": target,
            f"up to {SMALL}": proven(costly, 0, SMALL),
            f"{SMALL + 1} to {MEDIUM}": proven(costly, SMALL + 1, MEDIUM),
            f"{MEDIUM + 1} to {LARGE}": proven(costly, MEDIUM + 1, LARGE),
            "median gap": median_gap(costly),
            f"above {MEDIUM}": median_gap([one for one in costly if one.size > MEDIUM])}


def excess(functions: list[Function], cost: str, base: str) -> float:
    """The mean ratio, less 1. Functions count alike, whatever their size."""
    return (Mean.of((getattr(function, cost), getattr(function, base), function.weight)
                    for function in functions).mean or 1) - 1


def distance_row(target: str, functions: list[Function]) -> Row:
    costly = [one for one in functions if max(one.llvm, one.greedy) > 0]
    sure = [function for function in costly if function.proven]
    row: Row = {"target": target, "proven": len(sure)}
    for name, cost in ((BASELINE, "llvm"), ("greedy", "greedy")):
        row[name] = f"{excess(sure, cost, 'best'):.1%}"
    row["ratio"] = ratio(excess(sure, "greedy", "best"), excess(sure, "llvm", "best"))
    row["all"] = len(costly)
    for name, cost in ((BASELINE, "llvm"), ("greedy", "greedy")):
        row[f"{name}, all"] = (f"{excess(costly, cost, 'best'):.0%} to "
                               f"{excess(costly, cost, 'bound'):.0%}")
    return row


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("paths", nargs="*", type=Path, default=[BUILD / "real"],
                        help="the corpus")
    parser.add_argument("--build", type=Path, default=BUILD, help="where ralab is")
    parser.add_argument("--reports", type=Path, default=BUILD,
                        help="where the reports of compare go")
    parser.add_argument("--reuse", action="store_true", help="only read those reports again")
    parser.add_argument("--small-share", type=float, default=0.5,
                        help=f"of the functions of up to {MEDIUM} instructions")
    parser.add_argument("--large-share", type=float, default=0.1,
                        help=f"of the others of up to {LARGE}")
    parser.add_argument("--seed", type=int, default=1, help="which sample")
    parser.add_argument("--time-limit", type=float, default=5,
                        help="processor seconds for each function")
    parser.add_argument("-j", "--jobs", type=int, default=0, help="0 is one for each core")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    try:
        functions = (compare(options, range(MEDIUM + 1), options.small_share)
                     + compare(options, range(MEDIUM + 1, LARGE + 1), options.large_share))
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"optimality.py: {error}")
    by_target = {target: chosen for target in TARGETS
                 if (chosen := [function for function in functions if function.target == target])}
    print(Table("proofs", "Proven optimal", "By instructions, of the functions whose cost is not "
                "zero. The gap is 1 - bound / cost.",
                [proof_row(*item) for item in by_target.items()]).markdown())
    print(Table("distance", "Cost above the optimum", "Geometric means of (cost + 1) / (optimum + "
                "1), less 1. Over all functions, the optimum lies between ilp's cost and its "
                "bound.",
                [distance_row(*item) for item in by_target.items()]).markdown())


if __name__ == "__main__":
    main()
