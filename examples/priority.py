#!/usr/bin/env python3
"""Colours values in order of how often they are read, each as near its affinities as it can.

    ralab compare corpus -a greedy -a 'exec:python3 examples/priority.py'
"""

import json
import sys
from collections import defaultdict

problem = json.load(sys.stdin)
values, steps, registers = problem["values"], problem["steps"], problem["registers"]
lanes: list[int | None] = [None] * len(values)

wishes = defaultdict(list)
for affinity in problem["affinities"]:
    wishes[affinity["b"]].append((affinity["a"], affinity["offset"]))
    wishes[affinity["a"]].append((affinity["b"], -affinity["offset"]))


def heat(v: int) -> float:
    blocks = (problem["blocks"][steps[use["step"]]["block"]] for use in values[v]["uses"])
    return sum(float(block["frequency"]) for block in blocks)


def span(v: int, lane: int) -> range:
    return range(lane, lane + values[v]["lane_count"])


def candidates(v: int) -> list[int]:
    """Where the value may start: the lanes that its operands and partners suggest come first."""
    value = values[v]
    order = problem["files"][value["file"]]["order"]
    allowed = set(order)
    if value["class"] is not None:
        members = (registers[r]["lanes"] for r in problem["classes"][value["class"]]["members"])
        allowed = {m[0] for m in members if m == list(span(v, m[0])) and allowed.issuperset(m)}
    wanted = [lane + offset for other, offset in wishes[v] if (lane := lanes[other]) is not None]
    for use in [value["definition"], *value["uses"]]:
        if use["operand"] is not None:
            operand = problem["operands"][use["operand"]]
            fixed = operand["fixed"]
            members = problem["classes"][operand["class"]]["members"] if fixed is None else [fixed]
            wanted += [registers[r]["lanes"][use["operand_lane"]] for r in members]
            break
    return [lane for lane in wanted + order if lane in allowed]


for v in sorted(range(len(values)), key=heat, reverse=True):
    taken = {each for other in problem["neighbours"][v] if (lane := lanes[other]) is not None
             for each in span(other, lane)}
    lanes[v] = next((lane for lane in candidates(v) if taken.isdisjoint(span(v, lane))), None)

json.dump({"lanes": lanes}, sys.stdout)
