// Draws registers across and time downward. Only the lines in view are drawn.

const style = name => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const ROW = parseInt(style("row"));
const RULER = parseInt(style("ruler"));
const FILE_GAP = 7;
const COLOURS = Object.fromEntries([
  "move", "spill", "reload", "remat", "prime", "unprime", "fault", "faint", "highlighted",
  "related", "pointed"
].map(name => [name, style(name)]));

function hueOf(name) {
  let hash = 0;
  for (const character of name) hash = (hash * 31 + character.codePointAt(0)) % 100003;
  return (hash * 137.508) % 360;
}

// The left edge of each column, and the right edge of the last.
function placeColumns(columns, width) {
  let x = 0;
  const lefts = columns.map((column, c) => {
    if (c === 0 || fileOf(column) !== fileOf(columns[c - 1])) x += FILE_GAP;
    return (x += width) - width;
  });
  return [...lefts, x + FILE_GAP];
}

function clearedPen(canvas, width, height) {
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}

function drawBands(pen, view, s, first, last) {
  const width = view.lefts.at(-1);
  pen.fillStyle = "#f3f0e6";
  view.columns.forEach((column, c) => {
    if (column.saved)
      pen.fillRect(view.lefts[c], first * ROW, view.width + 0.5, (last - first) * ROW);
  });
  for (let line = first; line < last; line++) {
    const row = view.lines[line][s];
    if (row?.kind === "block" || row?.kind === "edge" || row?.violations) {
      pen.fillStyle = row.violations ? "#fde2e2" : "#eceff3";
      pen.fillRect(0, line * ROW, width, ROW);
    }
  }
}

function drawBlock(pen, view, block, marks, first, last) {
  const x = view.lefts[block.column];
  const inset = view.width > 4 ? 1 : 0;
  const top = Math.max(block.top, first - 1) * ROW + 1;
  const height = Math.min(block.bottom, last + 1) * ROW - 1 - top;
  const width = block.values.length * view.width - 2 * inset;
  const hue = hueOf(block.name);
  pen.globalAlpha = marks.size && !block.values.some(value => marks.has(value)) ? 0.5 : 1;
  pen.fillStyle = `oklch(${block.primed ? 0.62 : view.width > 5 ? 0.84 : 0.76} 0.1 ${hue})`;
  pen.strokeStyle = `oklch(0.55 0.09 ${hue})`;
  pen.beginPath();
  pen.roundRect(x + inset, top, width, height, 2);
  pen.fill();
  if (width > 4) pen.stroke();
  pen.globalAlpha = 1;
  block.values.forEach((value, lane) => {
    if (!marks.has(value) || block.values[lane - 1] === value) return;
    const lanes = block.values.lastIndexOf(value) - lane + 1;
    const box = [x + lane * view.width + inset, top, lanes * view.width - 2 * inset, height];
    pen.fillStyle = COLOURS[marks.get(value)];
    pen.strokeStyle = marks.get(value) === "highlighted" ? "black" : COLOURS.faint;
    pen.fillRect(...box);
    pen.strokeRect(...box);
  });
  if (height > 12 && pen.measureText(block.name).width < width - 2) {
    pen.fillStyle = "#1f2328";
    pen.fillText(block.name, x + inset + width / 2, Math.max(top, first * ROW + ROW) + 9);
  }
}

// The middle of each run of neighbouring lanes, and its width.
function spans(view, locations) {
  const runs = [];
  for (const location of locations.filter(at => view.columnOf.has(at))) {
    const x = view.lefts[view.columnOf.get(location)];
    const last = runs.at(-1);
    if (last && Math.abs(last.right - x) < 0.01)
      last.right += view.width;
    else
      runs.push({left: x, right: x + view.width});
  }
  return runs;
}

const middle = run => (run.left + run.right) / 2;

function drawEdit(pen, view, row, y) {
  const [sources, targets] = [spans(view, row.from), spans(view, row.to)];
  pen.strokeStyle = pen.fillStyle = COLOURS[row.edit];
  pen.lineWidth = 2;
  pen.beginPath();
  for (const run of [...sources, ...targets])
    pen.fillRect(run.left, y - 1.5, run.right - run.left, 3);
  if (sources.length && targets.length) {
    pen.moveTo(middle(sources[0]), y);
    pen.lineTo(middle(targets[0]), y);
    pen.stroke();
    pen.beginPath();
  }
  for (const run of targets) {
    pen.moveTo(middle(run) - 4.5, y);
    pen.lineTo(middle(run) + 4.5, y);
    pen.lineTo(middle(run), y + 7);
  }
  pen.fill();
  pen.lineWidth = 1;
}

// A bar under each operand shows which lanes the instruction takes together.
function drawInstruction(pen, view, row, y) {
  if (row.call) {
    pen.strokeStyle = COLOURS.faint;
    pen.setLineDash([3, 3]);
    pen.strokeRect(-1, y, view.lefts.at(-1) + 2, 0.01);
    pen.setLineDash([]);
  }
  pen.fillStyle = row.violations ? COLOURS.fault : "#1f2328b0";
  for (const operand of row.operands.filter(each => each.lanes?.length > 1 && !each.def))
    for (const {left, right} of spans(view, operand.lanes)) {
      const inset = Math.max((view.width - 4) / 2, 0);
      pen.fillRect(left + inset, y - 4, right - left - 2 * inset, 3);
    }
}

function drawRuler(pen, view) {
  pen.fillStyle = "white";
  pen.fillRect(0, 0, view.lefts.at(-1), RULER);
  pen.textAlign = "left";
  let [labelled, titled] = [-Infinity, -Infinity];
  view.columns.forEach((column, c) => {
    const x = view.lefts[c];
    pen.fillStyle = COLOURS.faint;
    pen.fillRect(x, 14, view.width, 1);
    if ((c === 0 || fileOf(column) !== fileOf(view.columns[c - 1])) && x > titled) {
      pen.fillText(fileOf(column), x, 7);
      titled = x + pen.measureText(fileOf(column)).width;
    }
    if (x - labelled < (view.width < 9 ? 16 : 9) ||
        (!column.file && column.name === view.columns[c - 1]?.name))
      return;
    labelled = x;
    pen.save();
    pen.translate(x + view.width / 2, RULER - 3);
    pen.rotate(-Math.PI / 2);
    pen.fillStyle = "#1f2328";
    pen.fillText(shortRegister(column.name), 0, 0, RULER - 20);
    pen.restore();
  });
}

function drawChart(view, s, scrolled) {
  const side = view.sides[s];
  const {clientWidth: width, clientHeight: height, scrollLeft} = side.chart;
  const pen = clearedPen(side.canvas, width, height);
  Object.assign(side.canvas.style, {width: `${width}px`, height: `${height}px`});
  Object.assign(pen, {font: "10px sans-serif", textAlign: "center", textBaseline: "middle"});
  const first = Math.floor(scrolled / ROW);
  const last = Math.min(Math.ceil((scrolled + height) / ROW), view.lines.length);
  pen.translate(-scrollLeft, RULER - scrolled);
  drawBands(pen, view, s, first, last);
  for (const block of side.blocks)
    if (block.bottom > first && block.top < last)
      drawBlock(pen, view, block, side.marks, first, last);
  for (let line = first; line < last; line++) {
    const row = view.lines[line][s];
    if (row?.kind === "edit") drawEdit(pen, view, row, (line + 0.5) * ROW);
    if (row?.kind === "instruction") drawInstruction(pen, view, row, (line + 0.5) * ROW);
  }
  pen.translate(0, scrolled - RULER);
  drawRuler(pen, view);
}
