// The view is what the reader chose. It lives in the address, so back, reload and a copied link all show it.
let view = new URLSearchParams();
let isTyping = false;
const controls = [...document.querySelectorAll("[name]:is(input, select)")];
const show = Object.fromEntries(Object.keys(columnsOf).map((id) => [id, table(id)]));

function change(values, { replace = false } = {}) {
  for (const [key, value] of Object.entries(values)) value ? view.set(key, value) : view.delete(key);
  history[replace ? "replaceState" : "pushState"](null, "", `#${view}`);
  isTyping = false;
  draw();
}

// Other rows start again from their first page.
const refilter = (values, options) =>
  change({ ...Object.fromEntries(Object.keys(show).map((id) => [`${id}.rows`, null])), ...values }, options);

function draw() {
  const scope = Math.max(0, scopes.findIndex(({ name }) => name === view.get("segment")));
  const search = searched(view.get("q") ?? "");
  const [leastBaskets, leastLift] = ["baskets", "lift"].map((key) => Number(view.get(key)) || 0);
  const place = ["antecedent", "consequent"].find((key) => key === view.get("side"));
  const isLarge = (row) => row.freq >= leastBaskets;
  const isStrong = (rule) => isLarge(rule) && lift(rule) >= leastLift;
  const matches = (row) => search.matches(row[place] ?? row.items);
  const own = (rows) => rows.filter((row) => row.scope === scope);
  const paired = search.subject == null ? [] : pairsFrom(search.subject, scope);
  const segment = scopes[scope].name;

  for (const control of controls) {
    const value = control.name === "segment" ? segment : view.get(control.name) ?? "";
    if (control.value !== value) control.value = value;
  }
  for (const part of document.querySelectorAll("[data-scope]")) part.hidden = Number(part.dataset.scope) !== scope;
  document.body.className = segment ? "one-segment" : by ? "all-segments" : "";
  introduce(search, own(items), paired);

  show.items(own(items).filter((row) => search.isEmpty || search.found.has(row.items[0])), search);
  show.pairs(paired.filter(isStrong), search);
  show.rules(own(rules).filter(isStrong).filter(matches), search);
  show.combinations(own(combinations).filter(isLarge).filter(matches), search);
  show.companions(eachPairOnce(own(companions).filter(isStrong).filter(matches), search), search);
  show.differences((segment ? own(differences) : differences)
    .filter((row) => Math.max(row.freq, row.other_freq) >= leastBaskets).filter(matches), search);
}

// A pair may be stored in both directions. The one that starts from a searched item wins, and else the better.
function eachPairOnce(rows, search) {
  const seen = new Set();
  const starts = (row) => search.found.has(row.antecedent[0]);
  return [...rows].sort((a, b) => starts(b) - starts(a)).filter((row) => {
    const key = String([...row.items].sort());
    return !seen.has(key) && seen.add(key);
  });
}

function introduce(search, counted, paired) {
  const matching = document.getElementById("matching");
  if (matching) matching.hidden = search.isEmpty || search.found.size > 0;
  const panel = document.getElementById("pairs");
  if (!panel) return;
  panel.hidden = search.subject == null;
  const held = counted.find((row) => row.items[0] === search.subject)?.freq ?? paired[0]?.antecedent_freq;
  panel.querySelector(".subject").textContent = names[search.subject] ?? "";
  panel.querySelector(".held").textContent = held == null ? "" : `It is in ${count(held)} of these baskets.`;
}

// Drawing replaces the name that was chosen, so the focus goes to the same name, or else to its section.
function choose(name, byPointer) {
  const [section, { item }] = [name.closest("section"), name.dataset];
  const top = name.getBoundingClientRect().top;
  refilter({ q: exactly(item), side: null });
  const again = name.isConnected ? name : section.querySelector(`[data-item="${item}"]`) ?? section;
  again.focus({ preventScroll: true });
  if (again !== section) scrollBy(0, again.getBoundingClientRect().top - top);
  if (byPointer) document.querySelector("#pairs, #companions")?.scrollIntoView({ block: "nearest" });
}

document.addEventListener("click", ({ target }) => target.matches(".item") && choose(target, true));

// The names of a table are one stop for the Tab key, and the arrow keys move among them.
const namesBeside = (name) => [...name.closest("table, [data-scope]").querySelectorAll(".item")];

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (!target.matches(".item") || event.altKey || event.metaKey || event.ctrlKey) return;
  const all = namesBeside(target);
  const row = target.closest("tr, li");
  const next = {
    ArrowRight: all[all.indexOf(target) + 1],
    ArrowLeft: all[all.indexOf(target) - 1],
    ArrowDown: row?.nextElementSibling?.querySelector(".item"),
    ArrowUp: row?.previousElementSibling?.querySelector(".item"),
  }[key];
  if (next) next.focus();
  else if (key === "Enter" || key === " ") choose(target, false);
  else return;
  event.preventDefault();
});

document.addEventListener("focusin", ({ target }) => {
  if (!target.matches(".item")) return;
  for (const name of namesBeside(target)) name.tabIndex = name === target ? 0 : -1;
});

for (const control of controls) {
  control.oninput = () => {
    // What is typed in one go is one step back.
    refilter({ [control.name]: control.value }, { replace: isTyping === control });
    isTyping = control.matches("input") && control;
  };
}
for (const list of document.querySelectorAll("#findings [data-scope]")) {
  list.querySelector(".item")?.setAttribute("tabindex", 0);
}
(onpopstate = () => {
  view = new URLSearchParams(location.hash.slice(1));
  isTyping = false;
  draw();
})();
