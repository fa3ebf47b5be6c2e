// Lays out the phase on show, and draws the lines in sight.

const scroller = byId("scroller");
const overview = byId("overview");
const WIDEST_FITTED_LANE = 16;
const CHART_SHARE = {
  least: 0.3,
  most: 0.6
};  // of a side's width

// The phase on show. `current` is the selected line or -1. `kept` and `pointed` are the selected
// values and those under the pointer, each as {side, values} or undefined.
let view;
let isFound = searchFor("");

const topLine = () => Math.floor(scroller.scrollTop / ROW);
const shownHeight = () => view.sides[0].code.clientHeight;
const shownLines = () => Math.floor(shownHeight() / ROW);
const isInSight = line => line >= topLine() && line < topLine() + shownLines();

function drawCode(side, s) {
  const first = topLine();
  const rows = view.lines.slice(first, first + shownLines() + 2).map((line, i) => {
    const node = rowNode(line[s], first + i, byId("names").checked);
    node.classList.toggle("current", first + i === view.current);
    node.classList.toggle("found", Boolean(line[s]) && isFound(line[s], side));
    return node;
  });
  side.code.replaceChildren(element("div", "", ...rows));
  side.code.firstChild.style.marginTop = `${first * ROW - scroller.scrollTop}px`;
}

function drawMarks() {
  view.sides.forEach((side, s) => {
    for (const node of side.code.querySelectorAll(".value")) {
      const marks = node.values.map(value => side.marks.get(value));
      node.className =
          `value ${["highlighted", "related", "pointed"].find(mark => marks.includes(mark)) ?? ""}`;
    }
    drawChart(view, s, scroller.scrollTop);
  });
}

function draw() {
  view.sides.forEach(drawCode);
  drawMarks();
  drawOverview(overview, view, scroller.scrollTop / ROW, shownLines());
}

function markValues() {
  for (const side of view.sides) {
    const on = chosen => chosen ? sameValues(chosen.values, chosen.side, side) : [];
    const marked = (values, mark) => [...values].map(value => [value, mark]);
    const followed = on(view.kept ?? view.pointed);
    side.marks = new Map([
      ...marked(on(view.pointed), "pointed"), ...marked(lineage(side, followed), "related"),
      ...marked(followed, "highlighted")
    ]);
  }
}

const sideWidth = () => scroller.clientWidth / view.sides.length;

// The chart has the room that the code leaves.
function resize() {
  const left = 1 - codeWidth(view.sides[0].rows, byId("names").checked) / sideWidth();
  const width = sideWidth() * Math.min(Math.max(left, CHART_SHARE.least), CHART_SHARE.most);
  const room = Math.floor(width) - 2 - placeColumns(view.columns, 0).at(-1);
  const fitted = Math.min(Math.max(room / view.columns.length, 0.25), WIDEST_FITTED_LANE);
  view.width = fitted + Number(byId("zoom").value);
  view.lefts = placeColumns(view.columns, view.width);
  scroller.style.setProperty("--chart-width", `${width}px`);
  for (const side of view.sides) side.extent.style.width = `${Math.ceil(view.lefts.at(-1))}px`;
  byId("spacer").style.height = `${Math.max((view.lines.length + 1) * ROW - shownHeight(), 0)}px`;
  draw();
}

function layOut() {
  view.lines = alignRows(
      view.sides, row => row.kind !== "renaming" || row.violations || byId("renamings").checked);
  view.columns = listColumns(view.sides, view.hiddenFiles);
  view.columnOf = new Map(view.columns.map((column, c) => [column.id, c]));
  for (const side of view.sides) side.blocks = listBlocks(side, view.columnOf, view.lines.length);
  resize();
}
