"""Figures from `ralab compare`, where every allocation is checked."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from common import BASELINE, ROOT, Bench, Failure, Row, Table, find_modules, ratio

Results = dict[tuple[str, int], dict[str, Any]]  # by file and function

ALLOCATED = ("ok", "unchecked")
WITHOUT_TUPLES = ("scalar.ll", "gpu_scalar.ll", "forms.ll", "gpu_forms.ll")


def compare(bench: Bench, modules: list[Path], allocators: list[str]) -> dict[str, Results]:
    """By allocator. What LLVM's allocators cannot allocate is a result, and no failure."""
    report = bench.scratch / "report.json"
    report.unlink(missing_ok=True)
    try:
        bench.run(bench.build / "ralab", "compare", *modules, "-a", ",".join(allocators),
                  f"--jobs={bench.jobs}", f"--time-limit={bench.time_limit}", "--json", report)
    except Failure:
        if not report.exists():
            raise
    contents = json.loads(report.read_text())
    bench.failures += [json.dumps(error) for error in contents["errors"]]
    results: dict[str, Results] = defaultdict(dict)
    for row in contents["results"]:
        results[row["allocator"]][row["file"], row["index"]] = row
        if row["status"] not in ALLOCATED and row["allocator"] in bench.ours:
            bench.failures.append(
                f"{row['file']}: {row['function']}, {row['allocator']}: {row['status']}")
    return results


def allocated(results: Results) -> Results:
    return {key: row for key, row in results.items() if row["status"] in ALLOCATED}


def time_row(target: str, allocator: str, runs: list[dict[str, Results]]) -> Row:
    def fastest(name: str, key: tuple[str, int]) -> float:
        return min(float(run[name][key]["seconds"] or 0) for run in runs if key in run[name])

    results = runs[0][allocator]
    shared = allocated(results).keys() & allocated(runs[0][BASELINE]).keys()
    total = sum(fastest(allocator, key) for key in shared)
    return {"target": target, "allocator": allocator, "functions": len(results),
            "failed": len(results) - len(allocated(results)),
            "fell back": sum(bool(row.get("fallback")) for row in results.values()),
            "seconds": total,
            "ns an instruction": ratio(1e9 * total,
                                       sum(results[key]["instructions"] for key in shared)),
            "ratio": ratio(total, sum(fastest(BASELINE, key) for key in shared))}


def seconds(bench: Bench) -> Iterator[Table]:
    rows = []
    for target, modules in bench.modules.items():
        allocators = bench.allocators_for(target)
        runs = [compare(bench, modules, allocators) for _ in range(bench.runs)]
        rows += [time_row(target, allocator, runs) for allocator in allocators]
    yield Table("seconds", "Time to allocate",
                "`seconds` in `ralab compare`, summed, and its ratio to LLVM's greedy.", rows)


def moves(row: dict[str, Any]) -> float:
    return float(row["moves"] + row["base_moves"])


def halved_or_least(row: dict[str, Any], theirs: dict[str, Any], proof: dict[str, Any]) -> bool:
    bound = proof.get("lower_bound")
    return moves(row) <= moves(theirs) / 2 or (
        bound is not None and row["cost"] <= bound + 1e-6 * (1 + bound))


def kernel_row(target: str, module: Path, allocator: str, results: dict[str, Results]) -> Row:
    theirs = allocated(results[BASELINE])
    ours = {key: row for key, row in allocated(results[allocator]).items()
            if key[0] == str(module) and key in theirs}
    row: Row = {"target": target, "kernels": module.stem, "allocator": allocator,
                "functions": len(ours),
                "failed": sum(key[0] == str(module) for key in theirs) - len(ours),
                "moves": sum(map(moves, ours.values()))}
    row["ratio"] = ratio(sum(map(moves, ours.values())), sum(moves(theirs[key]) for key in ours))
    for figure in "copies", "spills", "reloads", "cost":
        row[figure] = sum(result[figure] for result in ours.values())
    row["halved or least"] = sum(halved_or_least(result, theirs[key], results["ilp"].get(key, {}))
                                 for key, result in ours.items())
    return row


def kernel_rows(bench: Bench, folder: Path) -> list[Row]:
    rows = []
    for target, found in find_modules([folder], bench.targets).items():
        modules = [module for module in found if module.name not in WITHOUT_TUPLES]
        if modules:
            allocators = list(dict.fromkeys([*bench.allocators_for(target), "ilp"]))
            results = compare(bench, modules, allocators)
            rows += [kernel_row(target, module, allocator, results)
                     for module in modules for allocator in allocators]
    return rows


def tuples(bench: Bench) -> Iterator[Table]:
    note = ("`moves` is weighted by frequency, and `ratio` is that over LLVM's greedy. `halved or "
            "least` counts the functions with at most half of its moves, or a cost that `ilp` "
            "proves the least.")
    kernels = bench.scratch / "kernels"
    bench.run(ROOT / "scripts/compile-corpus", kernels)
    yield Table("tuples", "Tuple kernels", note, kernel_rows(bench, kernels))
    yield Table("reported", "Reported cases", note, kernel_rows(bench, ROOT / "corpus/reported"))
