"""Figures from ralab-probe: growth with size, the checker's time, and the speed of loading."""

from collections.abc import Iterator
from pathlib import Path

from common import Bench, Failure, Row, Table, ratio

SHAPES = ("one-block", "many-blocks", "deep-loops", "big-switch", "many-live")
MEGABYTE = 1e6

Reading = dict[str, float]


def probe(bench: Bench, path: Path, allocator: str) -> Reading | None:
    """The least of each figure. Each run is a new process, so that it has a peak of its own."""
    try:
        runs = [bench.probe("file", path, allocator) for _ in range(bench.runs)]
    except Failure as failure:
        bench.failures.append(f"{path.name}, {allocator}: {failure}")
        return None
    return {figure: min(run[figure] for run in runs) for figure in runs[0]}


def shape_rows(bench: Bench, target: str, shape: str) -> list[Row]:
    paths = [bench.scratch / f"{target}-{shape}-{size}.ra" for size in bench.sizes]
    for path, size in zip(paths, bench.sizes):
        bench.run(bench.build / "ralab", "gen", f"--target={target}", f"--shape={shape}",
                  f"--size={size}", "-o", path)
    rows: list[Row] = []
    for allocator in bench.ours:
        small, large = (probe(bench, path, allocator) for path in paths)
        if small and large:
            rows.append({
                "target": target, "shape": shape, "allocator": allocator,
                "x instructions": ratio(large["instructions"], small["instructions"]),
                "x time": ratio(large["allocate_seconds"], small["allocate_seconds"]),
                "x memory": ratio(large["peak_bytes"] - large["start_bytes"],
                                  small["peak_bytes"] - small["start_bytes"]),
                "seconds": large["allocate_seconds"], "peak MB": large["peak_bytes"] / MEGABYTE,
                "checker": ratio(large["check_seconds"], large["allocate_seconds"]),
                "load MB/s": ratio(large["text_bytes"] / MEGABYTE, large["load_seconds"])})
    return rows


def growth(bench: Bench) -> Iterator[Table]:
    """One process at a time: large functions compete for the cache."""
    small, large = bench.sizes
    yield Table("growth", f"Growth from {small:,} to {large:,} instructions",
                "`x memory` leaves out what the process starts with. The columns after it are of "
                "the larger size, and `checker` is the checker's time over the allocator's.",
                [row for target in bench.targets for shape in SHAPES
                 for row in shape_rows(bench, target, shape)])


def imported_reading(bench: Bench, module: Path, path: Path) -> Reading | None:
    try:
        bench.run(bench.build / "ralab", "import", module, "-o", path)
    except Failure as failure:
        bench.failures.append(f"{module}: {failure}")
        return None
    return probe(bench, path, "greedy")


def reading_row(bench: Bench, target: str) -> Row:
    found = bench.each(lambda job: imported_reading(bench, job[1], bench.scratch / f"{job[0]}.ra"),
                       enumerate(bench.modules[target]))

    def total(figure: str) -> float:
        return sum(reading[figure] for reading in found if reading)

    megabytes = total("text_bytes") / MEGABYTE
    target_seconds = min(bench.probe("target", target) for _ in range(bench.runs))
    text_seconds = total("load_seconds") - target_seconds * sum(map(bool, found))
    return {"target": target, "MB": megabytes,
            "load MB/s": ratio(megabytes, total("load_seconds")),
            "target ms": 1e3 * target_seconds,
            "text MB/s": ratio(megabytes, max(text_seconds, 0)),
            "checker": ratio(total("check_seconds"), total("allocate_seconds"))}


def reading(bench: Bench) -> Iterator[Table]:
    yield Table("reading", "Loading and checking the corpus as .ra",
                "`load MB/s` includes loading the target for each file, which takes `target ms`; "
                "`text MB/s` leaves that out. `checker` is the checker's time over `greedy`'s.",
                [reading_row(bench, target) for target in bench.modules])
