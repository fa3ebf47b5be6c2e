"use strict";
// Turns the sides' rows into lines that they share, and their stays into blocks on those lines.

const STACK = "stack slots";

// Gives each row a key that orders it the same way on every side: its block, then how many
// instructions, renamings and edits lead up to it, each counted since the last of the former.
function keyRows(rows) {
  const EDGES = 2 ** 32;
  const LEVELS = ["block", "instruction", "renaming", "edit"];
  let key = [-1, 0, 0, 0];
  for (const row of rows) {
    const level = LEVELS.indexOf(row.kind);
    row.key = key = row.kind === "edge" ? [key[0], EDGES + row.successor, 0, 0] :
                                          key.map((count, i) => i < level ? count :
                                                      i === level         ? count + 1 :
                                                                            0);
  }
}

const compareKeys = (a, b) => a[0] - b[0] || a[1] - b[1] || a[2] - b[2] || a[3] - b[3];

// Each line has a row or nothing for each side. Sets `line` on the rows that are shown.
function alignRows(sides, shows) {
  sides.forEach(side => keyRows(side.rows.filter(shows)));
  const rows = sides.flatMap((side, s) => side.rows.filter(shows).map(row => [row, s]));
  rows.sort(([a], [b]) => compareKeys(a.key, b.key));
  sides.forEach(side => side.rows.forEach(row => {
    row.line = undefined;
  }));
  const lines = [];
  rows.forEach(([row, s], i) => {
    if (i === 0 || compareKeys(rows[i - 1][0].key, row.key)) lines.push([]);
    row.line = lines.length - 1;
    lines[row.line][s] = row;
  });
  return lines;
}

// From a stay's time, in half rows, to its height in lines.
function heights(rows, lineCount) {
  const height = new Float64Array(2 * rows.length + 1).fill(lineCount);
  for (let r = rows.length - 1; r >= 0; r--) {
    const line = rows[r].line;
    height[2 * r] = line ?? height[2 * r + 2];
    height[2 * r + 1] = line === undefined ? height[2 * r + 2] : line + 0.5;
  }
  return height;
}

const fileOf = location => location.file ?? STACK;

// The lanes that any side uses, so that a lane is in the same column on all of them.
function listColumns(sides, hiddenFiles) {
  const used = new Map(sides.flatMap(side => side.locations.map(at => [at.id, at])));
  const columns = [...used.values()].filter(at => !hiddenFiles.has(fileOf(at)));
  return columns.sort((a, b) => a.id - b.id);
}

const tupleName = name => name.replace(/\[[\d:]+\]$/, "");

// Neighbouring lanes of one tuple that come and go together are one block.
function listBlocks(side, columnOf, lineCount) {
  const height = heights(side.rows, lineCount);
  const stays = side.stays.filter(([location]) => columnOf.has(location));
  stays.sort((a, b) => a[1] - b[1] || a[2] - b[2] || a[0] - b[0]);
  const blocks = [];
  for (const [location, from, to, value, primed] of stays) {
    const [top, bottom, name] = [height[from], height[to], tupleName(side.values[value])];
    const last = blocks.at(-1);
    if (last?.top === top && last.bottom === bottom && last.name === name &&
        last.location + last.values.length === location && last.primed === primed)
      last.values.push(value);
    else
      blocks.push(
          {location, column: columnOf.get(location), top, bottom, name, primed, values: [value]});
  }
  return blocks;
}

// Sides number their values alike unless an earlier phase left them different code.
const sameValues = (values, from, to) =>
    values.filter(value => from.values[value] === to.values[value]);

// The values, what they were and what they become. Each direction is followed by itself, or one
// constant that starts many variables would join them all.
function lineage(side, values) {
  side.steps ??= [0, 1].map(end => Map.groupBy(side.successions, pair => pair[end]));
  const names = new Set(values.map(value => side.values[value]).filter(name => name[0] === "%"));
  const namesakes = [...side.values.keys()].filter(value => names.has(side.values[value]));
  return new Set(side.steps.flatMap((steps, end) => {
    const reached = new Set([...values, ...namesakes]);
    for (const value of reached) steps.get(value)?.forEach(pair => reached.add(pair[1 - end]));
    return [...reached];
  }));
}

const valuesOf = row => row.values ?? row.operands?.flatMap(operand => operand.values ?? []) ?? [];

const sum = (items, amount) => items.reduce((total, item) => total + (amount(item) ?? 0), 0);

// An instruction has a cost only for its form and its operands in memory.
const causeOf = row => row.cause ?? (row.cost ? "forms" : undefined);

// The dearest first.
function sumCauses(rows) {
  return [...Map.groupBy(rows.filter(causeOf), causeOf)]
      .map(([cause, edits]) => ({cause, count: edits.length, cost: sum(edits, row => row.cost)}))
      .sort((a, b) => b.cost - a.cost);
}

// Each function as the list of its phases.
function groupPhases(summaries) {
  const functions = [];
  for (const summary of summaries) {
    const goesOn = summary.phase &&
        functions.at(-1)?.every(({name, phase}) =>
                                    name === summary.name && phase !== summary.phase);
    if (!goesOn) functions.push([]);
    functions.at(-1).push(summary);
  }
  return functions;
}

const isScored = result => result.cost !== null && !result.violations.length;
const isFaulty = ({results}) => !results.every(isScored);

// The phase with the most to see: a fault, or else the greatest cost, or else the most values.
function mainPhase(phases) {
  const cost = ({results}) => sum(results, result => result.cost);
  return phases.toSorted((a, b) => isFaulty(b) - isFaulty(a) || cost(b) - cost(a) ||
                             b.stays - a.stays)[0];
}
