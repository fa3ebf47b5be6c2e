// What things cost and why, in words: of a row, a value, a side, a function and the whole page.

function describeForms({forms = [], form, cost, edit}) {
  return [
    ...cost && !edit ? [`Its form and its operands in memory cost ${figure(cost)}.`] : [],
    ...forms.map((text, n) => `${n === form ? "Taken" : "Not taken"}, form ${n}: ${text}`)
  ];
}

function describeRow(row) {
  if (!row || (row.kind !== "edit" && !row.operands && !row.violations)) return [];
  const code = row.kind === "edit" ? shortRegisters(row.text) : rowText(row, true);
  return [
    row.why ?
        `${code} costs ${figure(row.cost)}. Cause (${row.cause}): ${shortRegisters(row.why)}` :
        code,
    ...row.variable ? [`It carries ${row.variable}.`] : [],
    ...row.source ? [`At ${row.source}`] : [],
    ...row.otherForm ? [`Another form saves it: ${shortRegisters(row.otherForm)}`] : [],
    ...describeForms(row),
    ...row.violations?.map(({kind, message}) => `Violation (${kind}): ${message}`) ?? [],
    ...row.erased ? ["Left out: it is rematerialized instead."] : []
  ];
}

function listed(names, most = 40) {
  const all = [...new Set(names)];
  return all.slice(0, most).join(", ") +
      (all.length > most ? ` and ${all.length - most} more` : "");
}

function describeEdits(side, values) {
  const edits = side.edits.filter(row => row.values.some(value => values.has(value)));
  return edits.length ? `${edits.length}, costing ${figure(sum(edits, row => row.cost))}` : "none";
}

function describeValues(side, values) {
  if (!values.length) return [];
  const [own, all] = [new Set(values), lineage(side, values)];
  const names = (set, most) =>
      listed([...set].map(value => shortRegisters(side.values[value])), most);
  const held = new Set(side.stays.filter(stay => own.has(stay[3])).map(stay => stay[0]));
  const places = side.locations.filter(at => held.has(at.id)).map(at => shortRegister(at.name));
  return [`${names(own)} is in ${listed(places) || "no register"}. Its edits: ${
              describeEdits(side, own)}.` +
    (all.size > own.size ?
         ` Through ties, merges and redefinitions it is one of ${all.size} values ` +
             `(${names(all, 8)}). Their edits: ${describeEdits(side, all)}.` :
         "")];
}

// What sums and differences of costs leave over from rounding is no cost.
const difference = (a, b) => Math.abs(a - b) > 1e-11 * Math.max(a, b) ? a - b : 0;

function chipNodes(side, result, jump) {
  const chip = (className, label, matches) =>
      Object.assign(element("button", `chip ${className}`, label),
                    {title: "Go to the next", onclick: () => jump(matches)});
  const causes = sumCauses(side.rows);
  const chips =
      causes.map(({cause, count, cost}) => chip("", `${cause} ${figure(cost)} in ${count}`,
                                                row => causeOf(row) === cause));
  const rest = result.cost === null ? 0 : difference(result.cost, sum(causes, each => each.cost));
  if (rest)
    chips.push(Object.assign(element("span", "chip", `other ${figure(rest)}`),
                             {title: "Callee-saved registers, less erased instructions"}));
  if (result.violations.length)
    chips.unshift(
        chip("violation", `violations ${result.violations.length}`, row => row.violations));
  return chips;
}

// `first` is the result of the first side, which the others are measured against.
function headingNode(side, result, first, jump) {
  const facts = ["copies", "spills", "reloads", "remats", "primings", "callee_saved"]
                    .filter(key => result[key])
                    .map(key => `${key.replace("_", "-")} ${result[key]}`);
  if (result.optimal) facts.push("optimal");
  if (result.fallback) facts.push(`by ${result.fallback}`);
  const gap = isScored(result) && isScored(first) ? difference(result.cost, first.cost) : 0;
  const cost = result.cost === null ? "" :
                                      `cost ${figure(result.cost)}` +
          (gap ? ` (${gap > 0 ? "+" : "−"}${figure(Math.abs(gap))})` : "");
  const failed = result.cost === null && result.message;
  return element("div", "heading",
                 element("div", "", element("strong", "", result.allocator),
                         element("span", "cost", cost), facts.join(" · ")),
                 element("div", "failure", failed ? `${result.status}: ${result.message}` : ""),
                 element("div", "", ...chipNodes(side, result, jump)));
}

// For each side, the cost of these phases together, or why there is none.
function costsOf(phases) {
  return phases[0].results.map((_, s) => {
    const results = phases.map(phase => phase.results[s]);
    return results.find(result => !isScored(result))?.status ??
        figure(sum(results, result => result.cost));
  });
}

// The sides' totals are comparable only over the functions that all of them allocated.
function totalCosts(functions) {
  const comparable = functions.filter(phases => !phases.some(isFaulty));
  return costsOf((comparable.length ? comparable : functions).flat());
}

// The dearest functions first, under their sum.
function totalsNode(functions) {
  const row = (tag, className, ...cells) =>
      element("tr", className, ...cells.map(cell => element(tag, "", cell)));
  const link = phases =>
      Object.assign(element("a", "", phases[0].name), {href: `#${mainPhase(phases).index}`});
  const cost = phases => sum(phases, phase => phase.results[0].cost);
  const failed = functions.filter(phases => phases.some(isFaulty)).length;
  return element(
      "table", "",
      row("th", "", "function", ...functions[0][0].results.map(result => result.allocator)),
      row("td", "sum", failed ? `total, without the ${failed} that failed` : "total",
          ...totalCosts(functions)),
      ...functions.toSorted((a, b) => cost(b) - cost(a))
          .map(phases => row("td", "", link(phases), ...costsOf(phases))));
}
