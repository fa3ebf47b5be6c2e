"""What the programs of programs/suite.sh execute, by `ralab measure`."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from common import BASELINE, ROOT, Bench, Failure, Row, Table

SUITE = ROOT / "benchmarks/programs"
CPUS = ["ppc64le", "riscv64", "aarch64", "x86_64"]
VARIANTS = {"O2": "-O2", "Os": "-Os", "Oz": "-Oz", "profile": "-O2 -fprofile-use"}
FIGURES = ["executed", "memory", "cost", "moves", "bytes"]


@dataclass
class Choice:
    folder: Path  # holds VARIANT/TARGET/NAME.bc
    names: list[str]  # empty for the whole suite
    variants: list[str]
    layouts: int  # for timing


@dataclass
class Result:
    target: str
    program: str
    allocator: str
    ratios: dict[str, float]


def names_in(bench: Bench, group: str) -> list[str]:
    return bench.run("bash", "-c", f'source "$0"; echo "${{{group}[@]}}"',
                     SUITE / "suite.sh").split()


def module_of(bench: Bench, choice: Choice, variant: str, target: str, name: str) -> Path:
    module = choice.folder / variant / target / f"{name}.bc"
    if not module.exists():
        bench.run("env", f"VARIANT={variant}", f"TARGETS={target}",
                  f"SOURCES={choice.folder.resolve() / 'sources'}", SUITE / "build",
                  choice.folder / variant, name)
    return module


def totals_of(bench: Bench, module: Path, *options: str) -> list[dict[str, Any]]:
    """By allocator, the baseline's first. Empty after a failure, which is noted."""
    allocators = bench.allocators_for(module.parent.name)
    try:
        text = bench.run(bench.build / "ralab", "measure", module, "--baseline", BASELINE,
                         "-a", ",".join(allocators), "--input", module.parents[1] / "input",
                         f"--time-limit={bench.time_limit}", "--no-counts", "--json=-", *options,
                         timeout=bench.timeout * len(allocators))
        report = json.loads(text)
        if report["run"]["exit_status"]:
            raise Failure("the program fails its own checks")
    except Failure as failure:
        bench.failures.append(f"{module}: {failure}")
        return []
    return list(report["totals"])


def measure(bench: Bench, module: Path) -> list[Result]:
    totals = totals_of(bench, module)
    return [Result(module.parent.name, module.stem, ours["allocator"],
                   {figure: (ours[figure] + 1) / (totals[0][figure] + 1) for figure in FIGURES})
            for ours in totals[1:]]


def means(results: list[Result], held_out: list[str]) -> list[Row]:
    groups: dict[tuple[str, str, str], list[Result]] = {}
    for result in results:
        kind = "held out" if result.program in held_out else "tuning"
        groups.setdefault((result.target, result.allocator, kind), []).append(result)
    return [{"target": target, "allocator": allocator, "set": kind, "programs": len(group),
             **{figure: geometric_mean(result.ratios[figure] for result in group)
                for figure in FIGURES},
             **{f"worst {figure}": max(result.ratios[figure] for result in group)
                for figure in ("executed", "cost")}}
            for (target, allocator, kind), group in groups.items()]


def programs(bench: Bench, choice: Choice) -> Iterator[Table]:
    held_out = names_in(bench, "held_out")
    names = choice.names or names_in(bench, "tuning") + held_out
    targets = [target for target in bench.targets if target in CPUS]
    for variant in choice.variants if targets else []:
        modules = [module_of(bench, choice, variant, target, name)
                   for target in targets for name in names]
        results = [result for found in bench.each(lambda module: measure(bench, module), modules)
                   for result in found]
        yield Table(f"programs-{variant}", f"What programs execute, at {VARIANTS[variant]}",
                    "Geometric means of the programs' ratios to LLVM's greedy. Lower is better.",
                    means(results, held_out))
        yield Table(f"each-program-{variant}", f"Each program, at {VARIANTS[variant]}",
                    "Ratios to LLVM's greedy.",
                    [{"target": result.target, "allocator": result.allocator,
                      "program": result.program, **result.ratios} for result in results])
