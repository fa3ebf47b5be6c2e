// Opens the phase that the address names, and connects the controls.

const summaries = [...document.querySelectorAll("script.summary")].map(
    (node, index) => ({...JSON.parse(node.text), index}));
const functions = groupPhases(summaries);
const MOST_STACK_LANES_SHOWN = 48;

function sideNodes(side, s, results) {
  Object.assign(side, {
    allocator: results[s].allocator,
    labels: side.rows.filter(row => row.kind === "block"),
    edits: side.rows.filter(row => row.kind === "edit"),
    costly: side.rows.filter(row => row.kind === "edit" || row.cost),
    violated: side.rows.filter(row => row.violations),
    marks: new Map(),
    code: element("div", "code"),
    canvas: element("canvas", ""),
  });
  side.extent = element("div", "", side.canvas);
  side.chart = element("div", "chart", side.extent);
  listenToSide(side, s);
  const jumpOnSide = matches => jump((row, each) => each === side && matches(row), 1);
  return [
    headingNode(side, results[s], results[0], jumpOnSide),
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

function phaseButton(summary) {
  return Object.assign(element("button", "", `${summary.phase} ${costsOf([summary]).join(" | ")}`),
                       {
                         ariaPressed: summary.index === view.index,
                         onclick: () => location.assign(`#${summary.index}`),
                       });
}

function load(index) {
  const sides = JSON.parse(document.querySelectorAll("script.sides")[index].text);
  const columns = listColumns(sides, new Set());
  const crowded = columns.filter(column => !column.file).length > MOST_STACK_LANES_SHOWN;
  const phases = functions.find(each => each.includes(summaries[index]));
  view = {index, sides, hiddenFiles: new Set(crowded ? [STACK] : [])};
  keyRows(sides[0].rows);
  document.title = `${summaries[index].name} – ralab view`;
  byId("functions").selectedIndex = functions.indexOf(phases);
  byId("phases").replaceChildren(...phases.filter(each => each.phase).map(phaseButton));
  byId("files").replaceChildren(...[...new Set(columns.map(fileOf))].map(fileSwitch));
  byId("sides").replaceChildren(
      ...sides.flatMap((side, s) => sideNodes(side, s, summaries[index].results)));
  byId("names").checked = byId("names").wanted ??
      codeWidth(sides[0].rows, true) <= (1 - CHART_SHARE.least) * sideWidth();
}

// Without a function it shows the first that has a fault, and without a place the first violation.
function restore({index, top, line, side, values, renamings}) {
  const phases = functions.find(each => each.some(isFaulty)) ?? functions[0];
  const shown = (summaries[index] ?? mainPhase(phases)).index;
  if (shown !== view?.index) load(shown);
  byId("renamings").checked = renamings;
  layOut();
  const violated = top ? -1 : view.lines.findIndex(rows => rows.some(row => row.violations));
  const owner = view.sides[side ?? 0];
  select(line ? lineOfKey(view.lines, line) : violated,
         chosen(owner, values?.filter(value => value < owner?.values.length)));
  if (top)
    scroller.scrollTop = ROW * lineOfKey(view.lines, top);
  else
    centre(view.current);
  remember("replaceState");
}

function functionOption(phases) {
  const {name, results} = phases[0];
  return new Option(`${name.length > 48 ? name.slice(0, 48) + "…" : name}` +
      ` on ${results[0].target}: ${costsOf(phases).join(" | ")}`);
}

const KEYS = {
  "n": () => stepThroughEdits(1),
  "p": () => stepThroughEdits(-1),
  "]": () => stepThroughMentions(1),
  "[": () => stepThroughMentions(-1),
  "/": () => byId("search").select(),
  "?": () => byId("help").togglePopover(),
};

function pressKey(event) {
  if (event.target === byId("search")) {
    if (event.key === "Enter") jump(isFound, event.shiftKey ? -1 : 1, true);
    if (event.key !== "Escape") return;
    event.preventDefault();  // or the box would be emptied, while its rows stay marked
    scroller.focus();
  } else if (event.key === "Escape") {
    if (!document.querySelector(":popover-open")) goTo(-1, undefined);
  } else if (!event.ctrlKey && !event.metaKey && Object.hasOwn(KEYS, event.key)) {
    event.preventDefault();
    KEYS[event.key]();
  }
}

for (const phases of functions) byId("functions").append(functionOption(phases));
byId("functions").onchange = event =>
    location.assign(`#${mainPhase(functions[event.target.selectedIndex]).index}`);
byId("total").textContent = `total ${totalCosts(functions).join(" | ")}`;
byId("totals").append(totalsNode(functions));
byId("totals").onclick = event => {
  if (event.target.href) byId("totals").hidePopover();
};
byId("search").oninput = event => {
  isFound = searchFor(event.target.value);
  draw();
};
byId("renamings").onchange = () => restore(place());
byId("names").onchange = event => {
  event.target.wanted = event.target.checked;
  resize();
};
byId("zoom").oninput = resize;
byId("next").onclick = KEYS.n;
byId("previous").onclick = KEYS.p;
listenToOverview();
scroller.onscroll = draw;
scroller.onscrollend = () => remember("replaceState");
window.onresize = resize;
window.onhashchange = () => restore(parseAddress(location.hash));
document.onkeydown = pressKey;
restore(parseAddress(location.hash));
scroller.focus();
