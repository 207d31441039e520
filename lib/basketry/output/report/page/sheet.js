// Rows for a spreadsheet: a download, and what a selection of rows puts on the clipboard.

// An apostrophe goes before text that a spreadsheet would run, as in the CSV files of `basketry export`.
const defused = (text) => text.replace(/^(\s*[=+\-@]|['\t\r])/, "'$1");
const quoted = (text) => `"${text.replaceAll('"', '""')}"`;

function download(name, columns, rows) {
  const number = (value) => (Number.isInteger(value) ? value : Number(value.toPrecision(12)));
  const cell = (value) => (value == null ? "" : typeof value === "string" ? quoted(defused(value)) : number(value));
  const noted = columns.filter((column) => column.note);
  const lines = [
    [...columns.map((column) => column.title), ...noted.map((column) => `${column.title}: note`)],
    ...rows.map((row) => [...columns.map((column) => column.value(row)), ...noted.map((column) => column.note(row))]),
  ];
  // Excel needs the byte order mark to read UTF-8.
  const text = `\ufeff${lines.map((line) => `${line.map(cell).join(",")}\r\n`).join("")}`;
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  element("a", { href, download: `${name}.csv` }).click();
}

// Whole rows with their headings, however the page has laid them out.
function copyRows(event, table, columns, rows) {
  const selection = getSelection();
  const chosen = (node) => selection.containsNode(node, true);
  if (!table.contains(selection.anchorNode) || [...table.querySelectorAll("td")].filter(chosen).length < 2) return;
  const text = (value) => (/["\t\r\n]/.test(value) ? quoted(defused(value)) : defused(value));
  const lines = [
    columns.map((column) => text(column.title)),
    ...[...table.tBodies[0].rows].filter(chosen).map(({ sectionRowIndex: at }) =>
      columns.map((column) => (column.isFigure ? column.text(rows[at]) : text(column.value(rows[at]))))),
  ];
  event.clipboardData.setData("text/plain", lines.map((line) => line.join("\t")).join("\n"));
  event.preventDefault();
}
