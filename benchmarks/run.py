#!/usr/bin/env python3
"""Takes ralab's figures beside LLVM's allocators. docs/benchmarks.md explains them."""

import argparse
import json
import os
import platform
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path

import compared
import executed
import native
import scaling
import shapes
from common import BUILD, TARGETS, Bench, Failure, Table, find_modules, sample
from emitted import Meter

PARTS = ["emitted", "cliffs", "shapes", "seconds", "stages", "steps", "reading", "tuples",
         "growth", "programs", "native"]
PARTS_ON_THE_CORPUS = {"emitted", "cliffs", "seconds", "stages", "steps", "reading"}


def some_of(choices: list[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        if not set(text.split(",")) <= set(choices):
            raise argparse.ArgumentTypeError(f"choose among {','.join(choices)}")
        return text.split(",")
    return parse


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    add = parser.add_argument
    add("corpus", nargs="*", type=Path, default=[BUILD / "real"], help=".ll files and folders")
    add("--parts", type=some_of(PARTS), default=",".join(PARTS), help="what to measure")
    add("--targets", type=some_of(TARGETS), default=",".join(TARGETS), help="on which")
    add("-a", "--allocators",
        default="greedy,linear-scan,graph-colouring,ssa,llvm-tuned,llvm-basic,llvm-pbqp",
        help="beside llvm-greedy")
    add("--sample", type=float, default=1.0, help="the share of each target's files to take")
    add("--seed", type=int, default=1, help="which sample")
    add("--sizes", type=positive, nargs=2, default=[10_000, 100_000], metavar=("SMALL", "LARGE"),
        help="instructions, for growth")
    add("--programs", type=lambda text: text.split(","), default=[], metavar="NAMES",
        help="which of programs/suite.sh; none stands for all")
    add("--variants", type=some_of(list(executed.VARIANTS)), default="O2",
        help="how to compile the programs")
    add("--program-folder", type=Path, default=BUILD / "programs", help="keeps their modules")
    add("--layouts", type=positive, default=10, help="link orders, for native")
    add("--runs", type=positive, default=1, help="keep the fastest of this many")
    add("--worst", type=int, default=10, help="how many losses of the first allocator to list")
    add("--time-limit", type=float, default=5.0, help="seconds for ilp in each function")
    add("--timeout", type=float, default=600.0, help="seconds for one allocator on one file")
    add("-j", "--jobs", type=positive, default=os.cpu_count(), help="processes at once")
    add("-o", "--output", type=Path, default=BUILD / "benchmark",
        help="writes this path with .json and with .md")
    parser.set_defaults(build=BUILD)
    return parser.parse_args()


def make_bench(arguments: argparse.Namespace, scratch: Path) -> Bench:
    corpus = arguments.corpus if PARTS_ON_THE_CORPUS & set(arguments.parts) else []
    modules = {target: sample(found, arguments.sample, arguments.seed)
               for target, found in find_modules(corpus, arguments.targets).items()}
    return Bench(build=arguments.build, scratch=scratch, modules=modules,
                 targets=arguments.targets, allocators=arguments.allocators.split(","),
                 sizes=arguments.sizes, runs=arguments.runs, jobs=arguments.jobs,
                 worst=arguments.worst, timeout=arguments.timeout, time_limit=arguments.time_limit)


def measure(bench: Bench, parts: list[str], programs: executed.Choice) -> Iterator[Table]:
    """A part that fails costs only its own tables."""
    meter = Meter(bench)
    tables = {"emitted": meter.emitted(), "cliffs": meter.cliffs(), "shapes": shapes.cliffs(bench),
              "seconds": compared.seconds(bench),
              "stages": meter.stages(), "steps": meter.steps(),
              "reading": scaling.reading(bench),
              "tuples": compared.tuples(bench), "growth": scaling.growth(bench),
              "programs": executed.programs(bench, programs),
              "native": native.times(bench, programs)}
    for part in parts:
        print(f"measuring: {part}", file=sys.stderr)
        try:
            yield from tables[part]
        except Failure as failure:
            bench.failures.append(f"{part}: {failure}")


def save(path: Path, text: str) -> None:
    unfinished = path.with_name(f".{path.name}.unfinished")
    unfinished.write_text(text)
    unfinished.replace(path)


def benchmark(arguments: argparse.Namespace, bench: Bench) -> None:
    """Saves after each table, so that an interrupted run keeps what it has."""
    for program in "ralab", "ralab-probe":
        if not (bench.build / program).exists():
            raise Failure(f"{bench.build / program} is missing; run cmake --build {bench.build}")
    heading = {"schema": 1, "ralab": bench.run(bench.build / "ralab", "--version").strip(),
               "machine": {"processor": platform.machine(), "cores": os.cpu_count()},
               "options": vars(arguments), "files": bench.modules}
    tables: list[Table] = []

    def save_all() -> None:
        report = {**heading, "tables": list(map(asdict, tables)), "failures": bench.failures}
        save(Path(f"{arguments.output}.json"), json.dumps(report, indent=1, default=str) + "\n")
        save(Path(f"{arguments.output}.md"), "\n".join(table.markdown() for table in tables))

    programs = executed.Choice(arguments.program_folder, arguments.programs, arguments.variants,
                               arguments.layouts)
    for table in measure(bench, arguments.parts, programs):
        print(table.markdown(), flush=True)
        tables.append(table)
        save_all()
    save_all()


def main() -> int:
    arguments = parse_arguments()
    try:
        arguments.output.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="ralab-benchmark-") as scratch:
            bench = make_bench(arguments, Path(scratch))
            benchmark(arguments, bench)
    except (Failure, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    for failure in bench.failures:
        print(f"failed: {failure}", file=sys.stderr)
    return 1 if bench.failures else 0


if __name__ == "__main__":
    sys.exit(main())
