// Choosing an item by pointer or by key. The names of one table, list or map are one stop for the Tab key.
const NAME_LISTS = "table, #picture, [data-group], #findings [data-scope]";
const namesBeside = (name) => [...name.closest(NAME_LISTS).querySelectorAll(".item")];

// Drawing replaces the name that was chosen, so the focus goes to the same name, or else to its section.
function choose(name, byPointer) {
  const [section, list, { item }] = [name.closest("section"), name.closest(NAME_LISTS), name.dataset];
  const top = name.getBoundingClientRect().top;
  refilter({ q: exactly(item), side: null, group: null });
  const again = name.isConnected ? name : list.querySelector(`[data-item="${item}"]`) ?? section;
  again.focus({ preventScroll: true });
  if (section.id === "map") return again.scrollIntoView({ block: "nearest" });
  if (again !== section) scrollBy(0, again.getBoundingClientRect().top - top);
  if (byPointer) showAnswer();
}

// The nearest name in the arrow's direction, for names that lie on the map and not in rows.
function nameTowards(name, [dx, dy]) {
  const offset = (other) => [other.offsetLeft - name.offsetLeft, other.offsetTop - name.offsetTop];
  return namesBeside(name)
    .filter((other) => offset(other)[0] * dx + offset(other)[1] * dy > 0)
    .sort((a, b) => Math.hypot(...offset(a)) - Math.hypot(...offset(b)))[0];
}

function nameAfter(name, key) {
  const direction = { ArrowRight: [1, 0], ArrowLeft: [-1, 0], ArrowDown: [0, 1], ArrowUp: [0, -1] }[key];
  if (!direction || name.closest("#picture")) return direction && nameTowards(name, direction);
  const [all, row, [dx, dy]] = [namesBeside(name), name.closest("tr, li"), direction];
  if (dx || !row) return all[all.indexOf(name) + dx + dy];
  return (dy > 0 ? row.nextElementSibling : row.previousElementSibling)?.querySelector(".item");
}

document.addEventListener("click", ({ target }) => target.closest(".item") && choose(target.closest(".item"), true));

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (!target.matches(".item") || event.altKey || event.metaKey || event.ctrlKey) return;
  const next = nameAfter(target, key);
  if (next) next.focus();
  else if (key === "Enter" || key === " ") choose(target, false);
  else return;
  event.preventDefault();
});

document.addEventListener("focusin", ({ target }) => {
  if (!target.matches(".item")) return;
  for (const name of namesBeside(target)) name.tabIndex = name === target ? 0 : -1;
});

// The names that came with the page are plain text until this script runs.
for (const list of document.querySelectorAll(NAME_LISTS)) {
  list.querySelectorAll(".item").forEach((name, at) => Object.assign(name, { role: "button", tabIndex: at ? -1 : 0 }));
}
