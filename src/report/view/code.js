// The text of the page. Names from the input are only ever text nodes.

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), {className});
  made.append(...children);
  return made;
}

const note = text => element("span", "note", text);
const joined = nodes => nodes.flatMap((node, i) => i ? [", ", node] : [node]);

function holding(values, node) {
  node.values = values ?? [];
  node.classList.add("value");
  return node;
}

// A run such as vgpr4_vgpr5_vgpr6 goes by its ends.
function shortRegister({register, lanes = []}) {
  const parts = register.split("_");
  const run = parts.length === lanes.length && lanes.every((lane, i) => lane === lanes[0] + i);
  return run && parts.length > 2 ? `${parts[0]}…${parts.at(-1)}` : register;
}

function operandNode(operand, showNames) {
  const parts = [operand.register ? `$${shortRegister(operand)}` : operand.name];
  if (showNames && operand.register && operand.name.startsWith("%")) parts.push(note(operand.name));
  if (operand.early) parts.unshift(note("&"));
  if (operand.tied && !operand.def) parts.push(note("^"));
  return holding(operand.values, element("span", "", ...parts));
}

function instructionParts(row, showNames) {
  const nodes = def => joined(row.operands.filter(operand => Boolean(operand.def) === def)
                                  .map(operand => operandNode(operand, showNames)));
  const results = nodes(true);
  return [
    ...results, results.length ? " = " : "",
    element("span", row.operands.length || row.call ? "opcode" : "opcode note", row.text), " ",
    ...nodes(false)
  ];
}

function blockLink(block) {
  return Object.assign(element("span", "link", `bb.${block}`), {block});
}

function rowParts(row, showNames) {
  if (row.kind === "block")
    return [
      `bb.${row.key[0]}${row.text ? "." + row.text : ""}:`,
      element("span", "note", ` ×${figure(row.frequency)}`, row.successors.length ? "  → " : "",
              ...joined(row.successors.map(blockLink)))
    ];
  if (row.kind === "edge")
    return ["on the edge to ", blockLink(row.successor), note(` ×${figure(row.frequency)}`)];
  if (row.kind !== "edit") return instructionParts(row, showNames);
  return [
    holding(row.values, element("span", "", row.text)),
    row.cause ? element("span", "tag cause", row.cause) : ""
  ];
}

function rowNode(row, line, showNames) {
  if (!row) return Object.assign(element("div", "row gap"), {line});
  const tags = [...new Set(row.violations?.map(violation => violation.kind))].map(
      kind => element("span", "tag violation", kind));
  const node = element("div", `row ${row.kind}`, ...tags, ...rowParts(row, showNames));
  node.classList.toggle("violated", Boolean(row.violations));
  node.classList.toggle("erased", Boolean(row.erased));
  if (row.edit) node.style.setProperty("--kind", `var(--${row.edit})`);
  return Object.assign(node, {line});
}

function describeRow(row) {
  const faults = row?.violations?.map(({kind, message}) => `Violation (${kind}): ${message}`) ?? [];
  const reason =
      row?.why ? [`${row.text} costs ${figure(row.cost)}. Cause (${row.cause}): ${row.why}`] : [];
  return [...faults, ...reason, ...row?.erased ? ["Left out: it is rematerialized instead."] : []];
}

function describeValues(side, values) {
  if (!values.length) return [];
  const wanted = new Set(values);
  const held = new Set(side.stays.filter(stay => wanted.has(stay[3])).map(stay => stay[0]));
  const places = new Set(side.locations.filter(at => held.has(at.id)).map(at => at.name));
  const edits = side.edits.filter(row => row.values.some(value => wanted.has(value)));
  const cost = edits.reduce((sum, row) => sum + (row.cost ?? 0), 0);
  return [`${[...new Set(values.map(value => side.values[value]))].join(", ")} is in ` +
    `${[...places].join(", ") || "no register"}. ` +
    (edits.length ? `Its edits: ${edits.length}, costing ${figure(cost)}.` : "It has no edits.")];
}

function headingNode(side, result, jump) {
  const chip = (className, label, title, matches) => Object.assign(
      element("button", `chip ${className}`, label), {title, onclick: () => jump(matches)});
  const counts = ["copies", "spills", "reloads", "remats", "primings", "callee_saved"]
                     .filter(key => result[key])
                     .map(key => `${key.replace("_", "-")} ${result[key]}`);
  const score = result.cost === null ? [] : [`cost ${figure(result.cost)}`, ...counts];
  if (result.optimal) score.push("optimal");
  if (result.fallback) score.push(`by ${result.fallback}`);
  const chips = sumCauses(side.rows).map(([cause, count, cost]) =>
                                             chip("", `${cause} ${count}`,
                                                  `Costs ${figure(cost)}. Go to the next.`,
                                                  row => row.cause === cause));
  if (result.violations.length)
    chips.unshift(chip("violation", `violations ${result.violations.length}`, "Go to the next.",
                       row => row.violations));
  const failed = result.cost === null && result.message;
  return element("div", "heading",
                 element("div", "", element("strong", "", result.allocator), score.join(" · ")),
                 element("div", "failure", failed ? `${result.status}: ${result.message}` : ""),
                 element("div", "", ...chips));
}
