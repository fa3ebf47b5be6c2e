// The whole function in a strip: loops in grey, edits and violations in their colours.

const SNAP = 6;  // pixels within which a mark takes the pointer

// Pixels a line.
const overviewScale = (canvas, view) => Math.min(canvas.clientHeight / view.lines.length, ROW);

function drawOverview(canvas, view, firstLine, lineCount) {
  const {clientWidth: width, clientHeight: height} = canvas;
  const pen = clearedPen(canvas, width, height);
  const scale = overviewScale(canvas, view);
  const strip = width / view.sides.length;
  view.sides.forEach((side, s) => {
    const paint = (colour, line, lines) => {
      pen.fillStyle = colour;
      pen.fillRect(s * strip + 1, line * scale, strip - 2, Math.max(lines * scale, 2));
    };
    side.labels.forEach((row, b) =>
                            paint(`hsl(215 15% ${Math.max(100 - 7 * row.depth, 70)}%)`, row.line,
                                  (side.labels[b + 1]?.line ?? view.lines.length) - row.line));
    side.costly.forEach(row => paint(COLOURS[row.edit ?? "faint"], row.line, 0.8));
    side.violated.forEach(row => paint(COLOURS.fault, row.line, Math.max(1, 4 / scale)));
  });
  const sight = [0.5, firstLine * scale, width - 1, Math.max(lineCount * scale, 6)];
  pen.fillStyle = "#1f232820";
  pen.fillRect(...sight);
  pen.strokeRect(...sight);
}

function overviewLine(canvas, view, event) {
  const line = Math.floor(event.offsetY / overviewScale(canvas, view));
  return Math.min(Math.max(line, 0), view.lines.length - 1);
}

// The side under the pointer, its block there, and its nearest mark if one is within reach.
function aimInOverview(canvas, view, event) {
  const side = view.sides[Math.floor(event.offsetX / canvas.clientWidth * view.sides.length)] ??
      view.sides[0];
  const distance = row => Math.abs((row.line + 0.4) * overviewScale(canvas, view) - event.offsetY);
  const mark = [...side.violated, ...side.costly]
                   .filter(row => distance(row) <= SNAP)
                   .sort((a, b) => distance(a) - distance(b))[0];
  const line = mark?.line ?? overviewLine(canvas, view, event);
  return {side, mark, line, label: side.labels.findLast(row => row.line <= line)};
}
