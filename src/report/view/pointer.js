// What the pointer does in the code, the chart and the overview.

function showTip(lines, event) {
  byId("tip").textContent = lines.join("\n");
  byId("tip").classList.toggle("above", event.clientY > 0.6 * innerHeight);
}

function aimInChart(side, s, event) {
  if (event.offsetY < RULER) return {line: -1};
  const x = event.offsetX + side.chart.scrollLeft;
  const height = (event.offsetY - RULER + scroller.scrollTop) / ROW;
  const column = view.lefts.findIndex(left => left <= x && x < left + view.width);
  const block =
      side.blocks.find(each => each.top <= height && height < each.bottom &&
                           each.column <= column && column < each.column + each.values.length);
  return {
    line: height < view.lines.length ? Math.floor(height) : -1,
    values: block && [block.values[column - block.column]]
  };
}

function aimInCode(side, s, event) {
  const line = event.target.closest(".row")?.line ?? -1;
  return {line, values: event.target.closest(".value")?.values ?? view.lines[line]?.[s]?.values};
}

function point(side, row, values, event) {
  view.pointed = chosen(side, values);
  showTip([...describeRow(row), ...describeValues(side, values ?? [])], event);
  markValues();
  drawMarks();
}

function listenToSide(side, s) {
  side.chart.onscroll = () => {
    for (const other of view.sides) other.chart.scrollLeft = side.chart.scrollLeft;
    drawMarks();
  };
  for (const [node, aim] of [[side.canvas, aimInChart], [side.code, aimInCode]]) {
    node.onmousemove = event => {
      const {line, values} = aim(side, s, event);
      point(side, view.lines[line]?.[s], values, event);
    };
    node.onmouseleave = event => point(side, undefined, [], event);
    node.onclick = event => {
      const {line, values} = aim(side, s, event);
      if (event.target.block !== undefined)
        goTo(side.labels[event.target.block].line, view.kept);
      else if (getSelection().isCollapsed)
        goTo(line, chosen(side, values));
    };
  }
}

// A press goes to the nearest mark, and a drag scrolls, wherever the pointer strays.
function listenToOverview() {
  overview.onpointerdown = event => {
    const {side, mark, line} = aimInOverview(overview, view, event);
    overview.setPointerCapture(event.pointerId);
    overview.pressedAt = event.offsetY;
    goTo(line, mark ? chosen(side, mark.values) : view.kept);
  };
  overview.onpointermove = event => {
    const {mark, label} = aimInOverview(overview, view, event);
    showTip([rowText(label), ...describeRow(mark)], event);
    if (!event.buttons || Math.abs(event.offsetY - overview.pressedAt) < SNAP) return;
    overview.pressedAt = Infinity;
    centre(overviewLine(overview, view, event));
  };
  overview.onpointerleave = event => showTip([], event);
  overview.onwheel = event => scroller.scrollBy(0, event.deltaY);
}
