// Sortable tables. Names enter the page only as text nodes, never as markup.
const PAGE_ROWS = 10;
const MORE_ROWS = 50;
const MAX_CHIPS = 40;

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function chip(item) {
  const className = found?.has(item) ? "item found" : "item";
  return element("button", { type: "button", className, onclick: () => searchFor(item) }, names[item]);
}

const itemsColumn = (title, side) => ({
  title,
  value: (row) => listed(row.sides[side]),
  cell(row) {
    const items = row.sides[side];
    const more = items.length > MAX_CHIPS ? `and ${count(items.length - MAX_CHIPS)} more` : "";
    return element("td", {}, ...items.slice(0, MAX_CHIPS).map(chip), more);
  },
});

function numberColumn(title, value, format, className = "number") {
  return { title, value, className, cell: (row) => element("td", { className }, format(value(row))) };
}

function segmentColumn([title, baskets], position) {
  const measure = rules.length ? "confidence" : "support";
  const value = (row) => row.cells[position]?.[measure];
  const cell = (row) => {
    const here = row.cells[position];
    const node = element("td", { className: here?.passes ? "number" : "number below" }, percent(value(row)));
    if (here) node.title = `${count(here.freq)} baskets` + (rules.length ? `, lift ${ratio(here.lift)}` : "");
    if (here?.passes) node.style.background = `rgb(20 116 111 / ${0.06 + 0.4 * value(row)})`;
    return node;
  };
  return { title, note: `${count(baskets)} baskets`, className: "number", value, cell };
}

// Returns a function that shows the rows that it is given.
function table(id, noun, columns, sortedBy) {
  const section = document.getElementById(id);
  if (!section) return () => {};
  const more = section.querySelector(".pager button");
  let rows = [], shown = PAGE_ROWS, descending = true;
  let order = columns.find((column) => column.title === sortedBy);

  const headers = columns.map((column) => {
    const onclick = () => {
      descending = column === order ? !descending : Boolean(column.className);
      order = column;
      draw();
    };
    const label = [element("span", {}, column.title), element("small", {}, column.note ?? "")];
    const button = element("button", { type: "button", onclick }, ...label);
    return element("th", { scope: "col", className: column.className ?? "" }, button);
  });
  section.querySelector("thead").append(element("tr", {}, ...headers));
  more.onclick = () => {
    shown += MORE_ROWS;
    draw();
  };

  function sorted() {
    if (!order) return rows;
    const compare = order.className ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
    return rows
      .map((row) => [order.value(row) ?? -1, row])
      .sort(([a], [b]) => (descending ? compare(b, a) : compare(a, b)))
      .map(([, row]) => row);
  }

  function draw() {
    const page = sorted().slice(0, shown);
    const lines = page.map((row) => element("tr", {}, ...columns.map((column) => column.cell(row))));
    section.querySelector("tbody").replaceChildren(...lines);
    headers.forEach((header, position) => {
      if (columns[position] === order) header.setAttribute("aria-sort", descending ? "descending" : "ascending");
      else header.removeAttribute("aria-sort");
    });
    section.querySelector(".pager span").textContent = rows.length
      ? `Showing ${count(page.length)} of ${count(rows.length)} ${found ? "matching " : ""}${noun}`
      : `No ${noun} on this page match the search.`;
    more.hidden = page.length === rows.length;
  }

  return (matching) => {
    [rows, shown] = [matching, PAGE_ROWS];
    draw();
  };
}

const ruleSides = [itemsColumn("Baskets with", 0), itemsColumn("Also have", 1)];
const setSide = [itemsColumn("Items", 0)];
const segmentName = data.by
  ? [{ title: data.by, value: (row) => row.segment, cell: (row) => element("td", {}, row.segment) }]
  : [];

const showRules = table("rules", "rules", [
  ...ruleSides,
  ...segmentName,
  numberColumn("Confidence", (row) => row.confidence, percent),
  numberColumn("Lift", (row) => row.lift, ratio),
  numberColumn("Support", (row) => row.support, share),
  numberColumn("Baskets", (row) => row.freq, count),
], "Confidence");
const showItemsets = table("itemsets", "itemsets", [
  ...setSide,
  ...segmentName,
  numberColumn("Size", (row) => row.sides[0].length, count),
  numberColumn("Support", (row) => row.support, share),
  numberColumn("Baskets", (row) => row.freq, count),
], "Baskets");
const showCompared = table("segments", rules.length ? "rules" : "itemsets", [
  ...(rules.length ? ruleSides : setSide),
  ...data.segments.map(segmentColumn),
]);
