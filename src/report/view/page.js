// The state of the page, and what the user does to it.

const byId = id => document.getElementById(id);
const summaries =
    [...document.querySelectorAll("script.summary")].map(node => JSON.parse(node.text));
const scroller = byId("scroller");
const LEGEND =
    "Time runs down and each column is a lane, beige if callee-saved. A block is a value or a tuple, " +
    "dark while primed. Arrows are edits, bars are tuple operands, dashed lines are calls.\n" +
    "& marks an early-clobber and ^ a tied use. Point at a value to follow it, and click to keep it. " +
    "n and p step through the edits.";
const WIDEST_FITTED_LANE = 16;
const MOST_STACK_LANES_SHOWN = 48;

let view;  // the function on show

function drawCode(s) {
  const side = view.sides[s];
  const first = Math.floor(scroller.scrollTop / ROW);
  const lines = view.lines.slice(first, first + Math.ceil(side.code.clientHeight / ROW) + 1);
  const rows = element(
      "div", "", ...lines.map((line, i) => rowNode(line[s], first + i, byId("names").checked)));
  rows.style.marginTop = `${first * ROW - scroller.scrollTop}px`;
  rows.children[view.current - first]?.classList.add("current");
  side.code.replaceChildren(rows);
}

function drawHighlights() {
  view.sides.forEach((side, s) => {
    for (const node of side.code.querySelectorAll(".value"))
      node.classList.toggle("highlighted", node.values.some(value => side.highlighted.has(value)));
    drawChart(view, s, scroller.scrollTop);
  });
}

const shownHeight = () => view.sides[0].code.clientHeight;

function draw() {
  view.sides.forEach((side, s) => drawCode(s));
  drawHighlights();
  drawOverview(byId("overview"), view, scroller.scrollTop, shownHeight());
}

function resize() {
  const room =
      0.5 * scroller.clientWidth / view.sides.length - placeColumns(view.columns, 0).at(-1);
  const fitted = Math.min(Math.max(room / view.columns.length, 0.5), WIDEST_FITTED_LANE);
  view.width = fitted + Number(byId("zoom").value);
  view.lefts = placeColumns(view.columns, view.width);
  for (const side of view.sides) side.extent.style.width = `${Math.ceil(view.lefts.at(-1))}px`;
  byId("spacer").style.height = `${Math.max((view.lines.length + 1) * ROW - shownHeight(), 0)}px`;
  draw();
}

function layOut() {
  const top = view.lines?.[Math.floor(scroller.scrollTop / ROW)]?.find(Boolean).key.slice(0, 2);
  view.lines = alignRows(
      view.sides, row => row.kind !== "renaming" || row.violations || byId("renamings").checked);
  view.columns = listColumns(view.sides, view.hiddenFiles);
  view.columnOf = new Map(view.columns.map((column, c) => [column.id, c]));
  view.current = -1;
  for (const side of view.sides) side.blocks = listBlocks(side, view.columnOf, view.lines.length);
  resize();
  scroller.scrollTop = top ?
      ROW * view.lines.findIndex(line => compareKeys(line.find(Boolean).key, [...top, 0, 0]) >= 0) :
      0;
}

function point(side, values, rows) {
  if (!view.kept)
    for (const each of view.sides) each.highlighted = sameValues(values, side, each);
  const text = [...rows.flatMap(describeRow), ...describeValues(side, values)];
  byId("details").textContent = text.join("\n") || LEGEND;
  drawHighlights();
}

function scrollToLine(line) {
  scroller.scrollTop = line * ROW - shownHeight() / 3;
  draw();
}

// Goes to the next line, round the function, on which one of `sides` has a row that matches.
function jump(matches, step = 1, sides = view.sides) {
  const count = view.lines.length;
  const start = view.current < 0 && step < 0 ? 0 : view.current;
  for (let n = 1; n <= count; n++) {
    const line = (start + step * n + count) % count;
    const found = view.lines[line]
                      .map((row, s) => [row, view.sides[s]])
                      .filter(([row, side]) => sides.includes(side) && matches(row));
    if (!found.length) continue;
    Object.assign(view, {current: line, kept: false});
    scrollToLine(line);
    point(found[0][1], found[0][0].values ?? [], found.map(([row]) => row));
    return;
  }
  byId("details").textContent = "There is no such line.";
}

function pointInChart(side, s, event) {
  const x = event.offsetX + side.chart.scrollLeft;
  const line = (event.offsetY - RULER + scroller.scrollTop) / ROW;
  const column =
      event.offsetY < RULER ? -1 : view.lefts.findIndex(left => left <= x && x < left + view.width);
  const block =
      side.blocks.find(each => each.top <= line && line < each.bottom && each.column <= column &&
                           column < each.column + each.values.length);
  point(side, block ? [block.values[column - block.column]] : [],
        [view.lines[Math.floor(line)]?.[s]]);
}

function pointInCode(side, s, event) {
  const row = view.lines[event.target.closest(".row")?.line]?.[s];
  point(side, event.target.closest(".value")?.values ?? row?.values ?? [], [row]);
}

function sideNodes(side, s, result) {
  Object.assign(side, {
    labels: side.rows.filter(row => row.kind === "block"),
    edits: side.rows.filter(row => row.kind === "edit"),
    violated: side.rows.filter(row => row.violations),
    highlighted: new Set(),
    code: element("div", "code"),
    canvas: element("canvas", ""),
  });
  side.extent = element("div", "", side.canvas);
  side.chart = element("div", "chart", side.extent);
  side.chart.onscroll = () => {
    for (const other of view.sides) other.chart.scrollLeft = side.chart.scrollLeft;
    drawHighlights();
  };
  for (const [node, pointAt] of [[side.canvas, pointInChart], [side.code, pointInCode]]) {
    node.onmousemove = event => pointAt(side, s, event);
    node.onmouseleave = () => point(side, [], []);
    node.onclick = event => {
      view.kept = false;
      pointAt(side, s, event);
      view.kept = side.highlighted.size > 0;
      if (event.target.block !== undefined) jump(row => row === side.labels[event.target.block]);
    };
  }
  return [
    headingNode(side, result, matches => jump(matches, 1, [side])),
    element("div", "body", side.code, side.chart)
  ];
}

function fileSwitch(file) {
  const box =
      Object.assign(element("input", ""), {type: "checkbox", checked: !view.hiddenFiles.has(file)});
  box.onchange = () => {
    view.hiddenFiles[box.checked ? "delete" : "add"](file);
    layOut();
  };
  return element("label", "", box, file);
}

function show(index) {
  const sides = JSON.parse(document.querySelectorAll("script.sides")[index].text);
  const columns = listColumns(sides, new Set());
  const crowded = columns.filter(column => !column.file).length > MOST_STACK_LANES_SHOWN;
  view = {sides, hiddenFiles: new Set(crowded ? [STACK] : [])};
  document.title = `${summaries[index].results[0].function} – ralab view`;
  byId("functions").selectedIndex = index;
  byId("files").replaceChildren(...[...new Set(columns.map(fileOf))].map(fileSwitch));
  byId("sides").replaceChildren(
      ...sides.flatMap((side, s) => sideNodes(side, s, summaries[index].results[s])));
  byId("details").textContent = LEGEND;
  layOut();
}

function functionOption({phase, results}) {
  const name = results[0].function;
  const costs =
      results.map(result => result.cost === null || result.violations.length ? result.status :
                                                                               figure(result.cost));
  return new Option(
      `${name.length > 48 ? name.slice(0, 48) + "…" : name}${phase ? ` (${phase})` : ""}` +
      ` on ${results[0].target}: ${costs.join(" | ")}`);
}

// The address names a function by its number; without one, the first with a violation is shown.
function showAddressed() {
  const index = parseInt(location.hash.slice(1));
  const faulty =
      summaries.findIndex(({results}) => results.some(result => result.violations.length));
  show(summaries[index] ? index : Math.max(faulty, 0));
  if (view.sides.some(side => side.violated.length)) jump(row => row.violations);
}

function search(step) {
  const wanted = byId("search").value.toLowerCase();
  const words =
      row => [row.text ?? "", row.cause ?? "",
              ...row.operands?.flatMap(operand => [operand.name, `$${operand.register ?? ""}`]) ??
                  []];
  jump(row => words(row).some(word => word.toLowerCase().includes(wanted)), step);
}

const stepThroughEdits = step => jump(row => row.kind === "edit" || row.violations, step);

byId("functions").append(...summaries.map(functionOption));
byId("functions").onchange = event => {
  location.hash = event.target.selectedIndex;
};
byId("renamings").onchange = layOut;
byId("names").onchange = draw;
byId("zoom").oninput = resize;
byId("next").onclick = () => stepThroughEdits(1);
byId("previous").onclick = () => stepThroughEdits(-1);
byId("overview").onpointerdown = byId("overview").onpointermove = event => {
  if (event.buttons) scrollToLine(event.offsetY / event.target.clientHeight * view.lines.length);
};
scroller.onscroll = draw;
window.onresize = resize;
window.onhashchange = showAddressed;
document.onkeydown = event => {
  if (event.target === byId("search")) {
    if (event.key === "Enter") search(event.shiftKey ? -1 : 1);
  } else if (!event.ctrlKey && !event.metaKey && (event.key === "n" || event.key === "p")) {
    event.preventDefault();
    stepThroughEdits(event.key === "n" ? 1 : -1);
  }
};
showAddressed();
scroller.focus();
