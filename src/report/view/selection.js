// Where the user is and what is selected, and the steps that change them.

function place() {
  return {
    index: view.index,
    top: keyOfLine(view.lines[Math.min(topLine(), view.lines.length - 1)]),
    line: view.current < 0 ? undefined : keyOfLine(view.lines[view.current]),
    side: view.kept && view.sides.indexOf(view.kept.side),
    values: view.kept?.values,
    renamings: byId("renamings").checked ? 1 : undefined,
  };
}

function remember(how) {
  const address = formatAddress(place());
  if (address !== location.hash) history[how](null, "", address);
}

const chosen = (side, values) => values?.length ? {side, values} : undefined;

// Only this writes the footer, so its text stays until something else is selected.
function select(line, kept, status = "") {
  Object.assign(view, {current: line, kept});
  const texts = view.sides.map((side, s) => describeRow(view.lines[line]?.[s]));
  const whose = (text, s) =>
      texts.every(other => other.includes(text)) ? "" : `${view.sides[s].allocator}: `;
  byId("details").textContent = [
    ...new Set(texts.flatMap((lines, s) => lines.map(text => whose(text, s) + text))),
    ...kept ? describeValues(kept.side, kept.values) : []
  ].join("\n");
  byId("status").textContent = status;
  byId("tip").textContent = "";
  markValues();
  resize();
}

function centre(line) {
  scroller.scrollTop = ROW * (line - Math.floor(shownLines() / 2));
}

// Selects a line and brings it into sight, as a step that Back undoes.
function goTo(line, kept, status) {
  remember("replaceState");
  select(line, kept, status);
  if (line >= 0 && !isInSight(line)) centre(line);
  remember("pushState");
}

// Goes to the next line with a row that matches: from the selected line if that is in sight, else
// from what is. At an edit it selects the edit's values, unless it is to keep those that are.
function jump(matches, step, keepsValues = false) {
  const sideAt = line => view.sides.findIndex((side, s) => line[s] && matches(line[s], side));
  const hits = [...view.lines.keys()].filter(line => sideAt(view.lines[line]) >= 0);
  if (!hits.length) return select(view.current, view.kept, "There is no such line.");
  const from = isInSight(view.current) ? view.current :
      step > 0                         ? topLine() - 1 :
                                         topLine() + shownLines();
  const onward = step > 0 ? hits.find(line => line > from) : hits.findLast(line => line < from);
  const line = onward ?? hits.at(step > 0 ? 0 : -1);
  const s = sideAt(view.lines[line]);
  goTo(line, keepsValues ? view.kept : chosen(view.sides[s], view.lines[line][s].values),
       `${hits.indexOf(line) + 1} of ${hits.length}${
           onward === undefined ? ", round the end" : ""}`);
}

const stepThroughEdits = step =>
    jump(row => row.kind === "edit" || row.cost || row.violations, step);

const stepThroughMentions = step => jump(
    (row, side) => valuesOf(row).some(value => (side.marks.get(value) ?? "pointed") !== "pointed"),
    step, true);
