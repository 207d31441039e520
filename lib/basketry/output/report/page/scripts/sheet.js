// Rows for a spreadsheet: a download, and what a selection of rows puts on the clipboard.

// An apostrophe goes before text that a spreadsheet would run, as in the CSV files of `basketry export`.
const defused = (text) => text.replace(/^(\s*[=+\-@]|['\t\r])/, "'$1");
const quoted = (text) => `"${text.replaceAll('"', '""')}"`;

// Headings and rows as lists of cells. Figures are rounded as on the page, and notes have a column of their own.
function sheetOf(columns, rows, asCell) {
  const all = rows.some(noteOn) ? [...columns, { title: "Note", text: noteOn }] : columns;
  const figure = (text) => text.replace(/[,+–]/g, "");
  return [
    all.map((column) => asCell(defused(column.title))),
    ...rows.map((row) => all.map(({ text, isFigure }) => (isFigure ? figure(text(row)) : asCell(defused(text(row)))))),
  ];
}

// `about` is what the file's name is made of.
function download(about, columns, rows) {
  const lines = sheetOf(columns, rows, quoted).map((line) => `${line.join(",")}\r\n`);
  const name = about.filter(Boolean).map((part) => part.replace(/[^\p{L}\p{N}]+/gu, " ").trim().slice(0, 50)).join(" - ");
  // Excel needs the byte order mark to read UTF-8.
  const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  element("a", { href, download: `${name}.csv` }).click();
}

// Whole rows with their headings, however the page has laid them out.
function copyRows(event, table, columns, rows) {
  const selection = getSelection();
  const chosen = (node) => selection.containsNode(node, true);
  if (!table.contains(selection.anchorNode) || [...table.querySelectorAll("td")].filter(chosen).length < 2) return;
  const selected = [...table.tBodies[0].rows].filter(chosen).map((line) => rows[line.sectionRowIndex]);
  const lines = sheetOf(columns, selected, (text) => (/["\t\r\n]/.test(text) ? quoted(text) : text));
  event.clipboardData.setData("text/plain", lines.map((line) => line.join("\t")).join("\n"));
  event.preventDefault();
}
