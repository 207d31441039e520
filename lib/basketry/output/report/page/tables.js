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

const classOf = ({ key, isFigure }) => (isFigure ? `${key} figure` : key);

function cellOf(column, row, search, mostBaskets) {
  const cell = element("td", { className: classOf(column) });
  cell.dataset.title = column.title;
  if (column.items) {
    const all = column.items(row);
    cell.append(...all.slice(0, MAX_NAMES).flatMap((item) => [" + ", nameOf(item, search)]).slice(1));
    if (all.length > MAX_NAMES) cell.append(` and ${count(all.length - MAX_NAMES)} more`);
  } else cell.append(column.text(row));
  if (column.note?.(row)) cell.append(element("small", {}, column.note(row)));
  if (column === shareColumn) cell.style.setProperty("--bar", row.freq / mostBaskets);
  return cell;
}

// `order` is a column's key, with a minus sign before it for the highest first.
function sorted(rows, columns, order) {
  const column = columns.find(({ key }) => key === order.replace("-", ""));
  if (!column) return rows;
  const [compare, sign] = [column.isFigure ? (a, b) => a - b : collator.compare, order.startsWith("-") ? -1 : 1];
  return rows.map((row) => [column.value(row), row]).sort(([a], [b]) => sign * compare(a, b)).map(([, row]) => row);
}

// Returns a function that shows the rows that it is given, as the view says.
function table(id) {
  const section = document.getElementById(id);
  if (!section) return () => {};
  const columns = columnsOf[id];
  const [grid, status, more, save] = ["table", "[role=status]", ".more", ".save"].map((part) => section.querySelector(part));
  const [orderKey, shownKey] = [`${id}.sort`, `${id}.rows`];
  const shown = () => Number(view.get(shownKey)) || FIRST_ROWS;
  let rows = [];

  const headers = columns.map(({ key, title, isFigure }) => {
    // The third click goes back to the report's own order.
    const orders = isFigure ? [`-${key}`, key] : [key, `-${key}`];
    const onclick = () => change({ [orderKey]: orders[orders.indexOf(view.get(orderKey)) + 1] });
    return element("th", { scope: "col", className: classOf({ key, isFigure }) }, element("button", { onclick }, title));
  });
  grid.tHead.append(element("tr", {}, ...headers));
  more.onclick = () => shown() < rows.length && change({ [shownKey]: shown() + MORE_ROWS }, { replace: true });
  save.onclick = () => download(id, columns, rows);
  document.addEventListener("copy", (event) => copyRows(event, grid, columns, rows));

  return (matching, search) => {
    const order = view.get(orderKey) ?? "";
    rows = sorted(matching, columns, order);
    const page = rows.slice(0, shown());
    const mostBaskets = page.reduce((most, row) => Math.max(most, row.freq), 0);
    grid.tBodies[0].replaceChildren(
      ...page.map((row) => element("tr", {}, ...columns.map((column) => cellOf(column, row, search, mostBaskets)))));
    grid.querySelector(".item")?.setAttribute("tabindex", 0);
    columns.forEach(({ key }, at) => {
      headers[at].ariaSort = order === key ? "ascending" : order === `-${key}` ? "descending" : null;
    });
    grid.hidden = save.hidden = !rows.length;
    status.textContent = rows.length ? `Showing ${count(page.length)} of ${count(rows.length)}` : "None to show.";
    // It stays while it has the focus, which would otherwise be lost.
    more.ariaDisabled = page.length === rows.length;
    more.hidden = page.length === rows.length && document.activeElement !== more;
  };
}
