// The rows of code. Names from the input are only ever text nodes.

const byId = id => document.getElementById(id);

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), {className});
  made.append(...children);
  return made;
}

const note = text => element("span", "note", text);
const joined = nodes => nodes.flatMap((node, i) => i ? [", ", node] : [node]);

// Large figures keep their cents, and small ones four digits.
const FIGURES = new Intl.NumberFormat(
    "en",
    {maximumSignificantDigits: 4, maximumFractionDigits: 2, roundingPriority: "morePrecision"});
const figure = number => FIGURES.format(number);

// A run goes by its ends, and AMDGPU's registers as its assembler has them: z0…z3, v[4:7], v2.h.
function shortRegister(name) {
  const half = name.match(/^([vsa])gpr(\d+)_([lh])[oi]16$/);
  if (half) return `${half[1]}${half[2]}.${half[3]}`;
  const parts = name.split("_");
  const [, stem, first] = parts[0].match(/^(\D+)(\d+)$/) ?? [];
  if (!stem || parts.some((part, i) => part !== stem + (Number(first) + i))) return name;
  if (!/^[vsa]gpr$/.test(stem)) return parts.length > 2 ? `${parts[0]}…${parts.at(-1)}` : name;
  return stem[0] + (parts.length > 1 ? `[${first}:${Number(first) + parts.length - 1}]` : first);
}

const shortRegisters = text => text.replace(/(?<=\$)\w+/g, shortRegister);

function holding(values, node) {
  node.values = values ?? [];
  node.classList.add("value");
  return node;
}

function operandNode(operand, showNames) {
  const spot = operand.slot === undefined ? operand.register && `$${operand.register}` :
                                            `[slot.${operand.slot}]`;
  const parts = [shortRegisters(spot ?? operand.name)];
  if (showNames && spot && operand.name.startsWith("%")) parts.push(note(operand.name));
  if (operand.early) parts.unshift(note("&"));
  if (operand.tied && !operand.def) parts.push(note("^"));
  return holding(operand.values, element("span", "", ...parts));
}

function instructionParts(row, showNames) {
  const nodes = def => joined(row.operands.filter(operand => Boolean(operand.def) === def)
                                  .map(operand => operandNode(operand, showNames)));
  const results = nodes(true);
  return [
    element("span", "", ...results, results.length ? " = " : ""),
    element("span", row.operands.length || row.call ? "opcode" : "opcode note", row.text),
    element("span", "", " ", ...nodes(false),
            ...row.form ? [" ", element("span", "tag form", `form ${row.form}`)] : [])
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
    holding(row.values, element("span", "", shortRegisters(row.text))), " ",
    row.cause ? element("span", "tag cause", row.cause) : "", note([
      row.variable, row.source?.match(/([^/]*?:\d+)(?:,|$)/)?.[1]
    ].filter(Boolean).map(word => ` ${word}`).join(""))
  ];
}

function rowNode(row, line, showNames) {
  if (!row) return Object.assign(element("div", "row gap"), {line});
  const tags = [...new Set(row.violations?.map(violation => violation.kind))].map(
      kind => element("span", "", element("span", "tag violation", kind), " "));
  const node = element("div", `row ${row.kind}`, ...tags, ...rowParts(row, showNames));
  node.classList.toggle("violated", Boolean(row.violations));
  node.classList.toggle("erased", Boolean(row.erased));
  if (row.edit) node.style.setProperty("--kind", `var(--${row.edit})`);
  return Object.assign(node, {line});
}

const rowText = (row, showNames) => rowNode(row, 0, showNames).textContent.trim();

// The width in pixels that all but the longest rows fit, judged by a few hundred of them.
function codeWidth(rows, showNames) {
  const CHARACTER = 7.3;
  const MARGINS = 24;
  const lengths =
      rows.filter((row, r) => r % Math.ceil(rows.length / 300) === 0 && row.kind !== "renaming")
          .map(row => rowText(row, showNames).length)
          .sort((a, b) => a - b);
  return MARGINS + CHARACTER * lengths[Math.floor(0.98 * lengths.length)];
}
