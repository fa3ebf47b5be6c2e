// The address holds the function's number, the place and the selection:
//
//   #3&top=2.14.0.0&line=2.20.0.1&side=0&values=17.18&renamings=1
//
// Lines go by their keys, which mean the same whatever else is shown.

const keyOfLine = line => line.find(Boolean).key;

// The line with this key, or else the next one.
function lineOfKey(lines, key) {
  const line = lines.findIndex(each => compareKeys(keyOfLine(each), key) >= 0);
  return line < 0 ? lines.length - 1 : line;
}

function formatAddress({index, ...rest}) {
  const members = Object.entries(rest).filter(([, numbers]) => numbers !== undefined);
  return [
    `#${index}`, ...members.map(([name, numbers]) => `${name}=${[numbers].flat().join(".")}`)
  ].join("&");
}

// What it cannot read, it leaves undefined.
function parseAddress(hash) {
  const members = new URLSearchParams(hash.slice(1));
  const numbers = (name, form) =>
      form.test(members.get(name)) ? members.get(name).split(".").map(Number) : undefined;
  const KEY = /^\d+(\.\d+){3}$/;
  return {
    index: parseInt(hash.slice(1)),
    top: numbers("top", KEY),
    line: numbers("line", KEY),
    side: numbers("side", /^\d$/)?.[0],
    values: numbers("values", /^\d+(\.\d+)*$/),
    renamings: numbers("renamings", /^1$/)?.[0],
  };
}
