// Sortable tables. Names enter the page only as text nodes, never as markup.
const FIRST_ROWS = 10;
const MORE_ROWS = 50;
const MAX_NAMES = 40;
const collator = new Intl.Collator("en", { numeric: true });

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// Not a button or a link, in which a browser would neither wrap a long name nor start a selection.
function nameOf(item, search) {
  const className = search.found.has(item) ? "item found" : "item";
  const node = element("span", { className, role: "button", tabIndex: -1 }, names[item]);
  node.dataset.item = item;
  return node;
}

function namesOf(cell, search) {
  const all = stepsOf(cell).flatMap((step) => step.map((item, at) => [at ? " + " : " → ", item]));
  const shown = all.slice(0, MAX_NAMES).flatMap(([joint, item]) => [joint, nameOf(item, search)]).slice(1);
  return all.length > MAX_NAMES ? [...shown, ` and ${count(all.length - MAX_NAMES)} more`] : shown;
}

const classOf = ({ isFigure, isItems }) => (isFigure ? "figure" : isItems ? "names" : "words");

function lineOf(columns, row, search) {
  const cells = columns.map((column) => {
    const content = column.isItems ? namesOf(row[column.key], search) : [column.text(row)];
    const cell = element("td", { className: classOf(column) }, ...content);
    Object.assign(cell.dataset, { key: column.key, title: column.title });
    return cell;
  });
  if (noteOn(row)) cells[columns.findLastIndex((column) => column.isItems)].append(element("small", {}, noteOn(row)));
  return element("tr", {}, ...cells);
}

// `order` is a column's key, with a minus sign before it for the highest first.
function sorted(rows, columns, order) {
  const column = columns.find(({ key }) => key === order.replace("-", ""));
  if (!column) return rows;
  const [compare, sign] = [column.isFigure ? (a, b) => a - b : collator.compare, order.startsWith("-") ? -1 : 1];
  return rows.map((row) => [column.value(row), row]).sort(([a], [b]) => sign * compare(a, b)).map(([, row]) => row);
}

function headerOf(column, orderKey) {
  const { key, title, isFigure } = column;
  // The third click goes back to the report's own order.
  const orders = isFigure ? [`-${key}`, key] : [key, `-${key}`];
  const onclick = () => change({ [orderKey]: orders[orders.indexOf(view.get(orderKey)) + 1] });
  return element("th", { scope: "col", className: classOf(column) }, element("button", { onclick }, title));
}

// Returns a function that shows the rows that it is given, sorted and cut as the view says.
function table(listing) {
  const section = document.getElementById(listing.id);
  const [grid, status, more, save, leftOut] =
    ["table", "[role=status]", ".more", ".save", ".left-out"].map((part) => section.querySelector(part));
  const [orderKey, shownKey] = [`${listing.id}.sort`, `${listing.id}.rows`];
  const shown = () => Number(view.get(shownKey)) || FIRST_ROWS;
  const all = listing.columns.map(shownColumn);
  const headers = all.map((column) => headerOf(column, orderKey));
  let [rows, columns] = [[], all];

  grid.tHead.append(element("tr", {}, ...headers));
  more.onclick = () => shown() < rows.length && change({ [shownKey]: shown() + MORE_ROWS }, { replace: true });
  document.addEventListener("copy", (event) => copyRows(event, grid, columns, rows));

  return (chosen, search, { said, missing, about, implied = [] }) => {
    const order = view.get(orderKey) ?? "";
    rows = sorted(chosen, all, order);
    columns = all.filter(({ key }) => rows.some((row) => row[key] != null));
    // What the heading says of every row is not repeated, but for a spreadsheet.
    const visible = columns.filter(({ key }) => !implied.includes(key));
    const page = rows.slice(0, shown());
    grid.tBodies[0].replaceChildren(...page.map((row) => lineOf(visible, row, search)));
    grid.querySelector(".item")?.setAttribute("tabindex", 0);
    all.forEach((column, at) => {
      headers[at].hidden = !visible.includes(column);
      headers[at].ariaSort = order === column.key ? "ascending" : order === `-${column.key}` ? "descending" : null;
    });
    grid.hidden = save.hidden = !rows.length;
    save.onclick = () => download([listing.noun, ...about], columns, rows);
    status.textContent = [rows.length && `Showing ${count(page.length)} of ${count(rows.length)}.`, ...said].filter(Boolean).join(" ");
    [leftOut.textContent, leftOut.hidden] = [missing, !missing];
    // It stays while it has the focus, which would otherwise be lost.
    more.ariaDisabled = page.length === rows.length;
    more.hidden = page.length === rows.length && document.activeElement !== more;
  };
}
