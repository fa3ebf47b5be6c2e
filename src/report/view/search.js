// Which rows a search finds.

// "%t[1:2]" has %t[1] and %t[2]; so has "%t" with three lanes.
function tupleMembers(name, laneCount = 0) {
  const [, first = 0, last = laneCount - 1] = name.match(/\[(\d+):(\d+)\]$/) ?? [];
  if (/\[\d+\]$/.test(name)) return [];
  return Array.from({length: last - first + 1},
                    (_, i) => `${tupleName(name)}[${Number(first) + i}]`);
}

// By value: the names of the operands that take it.
function listAliases(side) {
  const aliases = side.values.map(name => new Set([name]));
  for (const {name, values} of side.rows.flatMap(row => row.operands ?? []))
    if (values?.length === 1) aliases[values[0]].add(name);
  return aliases;
}

// What the row shows, and what it stands for: its registers in full, their lanes, and its values.
function searchedText(side, row) {
  side.laneNames ??= new Map(side.locations.map(at => [at.id, at.name]));
  side.aliases ??= listAliases(side);
  const operands = row.operands ?? [];
  const lanes =
      [...operands.flatMap(operand => operand.lanes ?? []), ...row.from ?? [], ...row.to ?? []];
  const registers = [
    ...operands.flatMap(({register}) => register ? [register, ...register.split("_")] : []),
    ...lanes.map(lane => side.laneNames.get(lane) ?? "")
  ];
  const carried = row.values?.flatMap(value => [...side.aliases[value]]) ?? [];
  return [
    rowText(row, true), rowText(row, false), row.text ?? "", row.source ?? "",
    ...registers.flatMap(name => [`$${name}`, `$${shortRegister(name)}`]),
    ...operands.flatMap(operand => tupleMembers(operand.name, operand.lanes?.length)),
    ...carried.flatMap(name => [name, ...tupleMembers(name, row.to.length / row.values.length)])
  ].join("\n");
}

// A number never matches part of a longer one, and text in quotes only whole words.
function searchFor(query) {
  const quoted = query.trim().match(/^"(.+)"$/);
  const text = quoted?.[1] ?? query.trim();
  if (!text) return () => false;
  const edge = character => quoted && /\w/.test(character) ? "\\w" :
      /\d/.test(character)                                 ? "\\d" :
                                                             "[]";
  const literal = text.replace(/[^\w\s]/g, "\\$&").replace(/\s+/g, " +");
  const pattern = new RegExp(`(?<!${edge(text[0])})${literal}(?!${edge(text.at(-1))})`, "i");
  return (row, side) => pattern.test(row.searched ??= searchedText(side, row));
}
