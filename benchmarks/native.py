"""Times the programs on this machine, and asks how well what they execute predicts that time."""

import math
import platform
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean, geometric_mean

import executed
from common import Bench, Failure, Row, Table

# What each model multiplies by a factor of its own.
MODELS: dict[str, list[str]] = {
    "no change": [], "instructions": ["executed"], "memory accesses": ["memory"],
    "default weights": ["cost"], "fitted weights": ["moves", "spills", "reloads"]}
COUNTS = ["executed", "memory", "cost", "moves", "spills", "reloads"]
WORK_ROUNDS = 2
FITTING_ROUNDS = 1000


@dataclass
class Timing:
    program: str
    allocator: str
    ratio: float
    low: float
    high: float
    changes: dict[str, float]  # from the baseline's counts, for each of its instructions
    cost: float  # as a ratio to the baseline's

    @property
    def margin(self) -> float:
        return math.log(self.high / self.low) / 2


def verdict(low: float, high: float) -> str:
    return "faster" if high < 1 else "slower" if low > 1 else "within the noise"


def fit(timings: list[Timing], counts: list[str]) -> dict[str, float]:
    """Least squares with no negative factor, by coordinate descent."""
    factors = dict.fromkeys(counts, 0.0)
    for _ in range(FITTING_ROUNDS):
        for count in counts:
            if spread := sum(timing.changes[count] ** 2 for timing in timings):
                step = sum(timing.changes[count] * error(timing, factors) for timing in timings)
                factors[count] = max(0.0, factors[count] + step / spread)
    return factors


def error(timing: Timing, factors: dict[str, float]) -> float:
    return timing.ratio - 1 - sum(factor * timing.changes[count]
                                  for count, factor in factors.items())


def judge(name: str, timings: list[Timing]) -> Row:
    """Each program is predicted by factors that were fitted to the others."""
    errors = []
    for program in {timing.program for timing in timings}:
        factors = fit([timing for timing in timings if timing.program != program], MODELS[name])
        errors += [error(timing, factors) for timing in timings if timing.program == program]
    squares = fmean(value ** 2 for value in errors)
    return {"model": name,
            "factors": ", ".join(f"{factor:.3f} {count}"
                                 for count, factor in fit(timings, MODELS[name]).items()),
            "error in %": 100 * math.sqrt(squares),
            "explained": 1 - squares / fmean((timing.ratio - 1) ** 2 for timing in timings)}


def mean_of(allocator: str, timings: list[Timing]) -> Row:
    """The programs are timed apart, so their margins add as independent errors do."""
    ratio = geometric_mean(timing.ratio for timing in timings)
    margin = math.exp(math.hypot(*(timing.margin for timing in timings)) / len(timings))
    return {"allocator": allocator, "programs": len(timings),
            "cost": geometric_mean(timing.cost for timing in timings),
            "executed": geometric_mean(1 + timing.changes["executed"] for timing in timings),
            "time": ratio, "low": ratio / margin, "high": ratio * margin,
            "verdict": verdict(ratio / margin, ratio * margin),
            "worst": max(timing.ratio for timing in timings)}


def time_program(bench: Bench, choice: executed.Choice, name: str) -> list[Timing]:
    module = executed.module_of(bench, choice, "O2", platform.machine(), name)
    totals = executed.totals_of(bench, module, "--time", f"--layouts={choice.layouts}",
                                "--rounds=2", "--", str(WORK_ROUNDS))
    return [Timing(name, ours["allocator"], ours["time"]["ratio"],
                   low=ours["time"]["low"], high=ours["time"]["high"],
                   changes={count: (ours[count] - totals[0][count]) / totals[0]["executed"]
                            for count in COUNTS},
                   cost=(ours["cost"] + 1) / (totals[0]["cost"] + 1))
            for ours in totals[1:]]


def times(bench: Bench, choice: executed.Choice) -> Iterator[Table]:
    if platform.machine() not in bench.targets:
        return
    # One at a time, as a neighbour would disturb the clock.
    timings = [timing for name in choice.names or executed.names_in(bench, "tuning")
               for timing in time_program(bench, choice, name)]
    if not timings:
        raise Failure("no program was timed")
    yield Table("native", "Time on this machine",
                "Geometric means of the programs' ratios to LLVM's greedy, with intervals of 95%.",
                [mean_of(allocator, [timing for timing in timings if timing.allocator == allocator])
                 for allocator in dict.fromkeys(timing.allocator for timing in timings)])
    yield Table("each-native", "Each program's time", "Ratios to LLVM's greedy.",
                [{"program": timing.program, "allocator": timing.allocator, "cost": timing.cost,
                  "time": timing.ratio, "low": timing.low, "high": timing.high,
                  "verdict": verdict(timing.low, timing.high)} for timing in timings])
    noise = 100 * math.sqrt(fmean(timing.margin ** 2 for timing in timings))
    yield Table("time-models", "What predicts time",
                "A factor is the time of one such event, in average instructions. The error is the "
                "root mean square over programs that were left out of the fit in turn, and "
                "`explained` is the share of the squared changes in time that it removes. The "
                f"times themselves are uncertain by {noise:.1f}%, at 95%.",
                [judge(name, timings) for name in MODELS])
