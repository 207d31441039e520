// A listing's columns as the page shows them. `value` is what sorts, and `text` what is shown, copied and saved.

// `style` is one of Python's formats, such as ",.1f" or "+.1%".
function formatter(style) {
  const digits = Number(style.match(/\.(\d)/)?.[1] ?? 0);
  const options = { style: style.endsWith("%") ? "percent" : "decimal", signDisplay: style.startsWith("+") ? "exceptZero" : "auto" };
  const usual = new Intl.NumberFormat("en-US", { ...options, minimumFractionDigits: digits, maximumFractionDigits: digits });
  // A small share must not look like none at all.
  const small = new Intl.NumberFormat("en-US", { ...options, maximumSignificantDigits: 2 });
  const least = style.endsWith("%") ? 10 ** -(digits + 2) : 0;
  return (value) => (value == null ? "–" : (value && Math.abs(value) < least ? small : usual).format(value));
}
const count = formatter(",");
const counted = (number, noun) => `${count(number)} ${number === 1 ? noun.replace(/s$/, "") : noun}`;

// A cell's items as steps, each a list. Only a sequence has several.
const stepsOf = (cell) => (Array.isArray(cell?.[0]) ? cell : [[cell].flat()]);
const quotedName = (item) => (/ [+→] /.test(names[item]) ? `"${names[item]}"` : names[item]);
const listed = (cell) => stepsOf(cell).map((step) => step.map(quotedName).join(" + ")).join(" → ");

function shownColumn({ key, title, style, isItems }) {
  const isFigure = Boolean(style);
  const value = (row) => (isItems ? listed(row[key]) : row[key]);
  const format = isFigure ? formatter(style) : (text) => String(text ?? "");
  return { key, title, isItems, isFigure, value, text: (row) => format(value(row)) };
}

const noteOn = (row) => (row.could_be_chance ? "could be chance" : row.is_rare ? "under the threshold" : "");
