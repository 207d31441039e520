// The view is what the reader chose. It lives in the address, so back, reload and a copied link all show it.
let view = new URLSearchParams();
let isTyping = false;
const controls = [...document.querySelectorAll("[name]:is(input, select)")];
const show = Object.fromEntries(Object.values(listings).map((listing) => [listing.id, table(listing)]));
const scopeNamed = (key) => scopes.findIndex(({ name }) => name && name === view.get(key));

function change(values, { replace = false } = {}) {
  for (const [key, value] of Object.entries(values)) value ? view.set(key, value) : view.delete(key);
  history[replace ? "replaceState" : "pushState"](null, "", `#${view}`);
  isTyping = false;
  draw();
}

// Other rows start again from their first page.
const refilter = (values, options) =>
  change({ ...Object.fromEntries(Object.keys(show).map((id) => [`${id}.rows`, null])), ...values }, options);

// A row of differences passes if either of its segments does. A row that has no lift is not judged by it.
function passesFilters(row, listing, search) {
  const reaches = (key, filter) => {
    const values = [row[key], row[`${key}_a`], row[`${key}_b`]].filter((value) => value !== undefined);
    return !view.get(filter) || !values.length || Math.max(...values) >= Number(view.get(filter));
  };
  const side = listing.sides.length > 1 && listing.id !== "pairs" && listing.sides[["antecedent", "consequent"].indexOf(view.get("side"))];
  return reaches("freq", "baskets") && reaches("adjusted_lift", "lift") && !(view.has("clear") && row.could_be_chance)
    && (!side || search.matches([row[side]].flat(2)));
}

function matchingRows(listing, search, scope, other) {
  if (listing.id === "pairs") return search.subject == null ? [] : pairsFrom(search.subject, scope);
  if (listing.id === "items") return rowsIn("items", scope).filter((row) => search.isEmpty || search.found.has(row.all[0]));
  const rows = listing.areDifferences ? differencesIn(listing, scope, other) : rowsIn(listing.id, scope);
  return rows.filter((row) => search.matches(row.all));
}

function drawListing(listing, search, scope, other) {
  const matching = matchingRows(listing, search, scope, other);
  const passing = matching.filter((row) => passesFilters(row, listing, search));
  const rows = listing.hasMirrors ? eachPairOnce(passing, search) : passing;
  const [filtered, mirrors] = [matching.length - passing.length, passing.length - rows.length];
  const isSubject = listing.id === "pairs" || search.found.size === 1;
  const notes = listing.areDifferences ? differenceNotes(listing, scope, other) : {
    none: matching.length ? "" : whyNone(listing, search, scope, isSubject),
    missing: whatIsLeftOut(listing, search, scope, isSubject),
    implied: listing.id === "pairs" ? ["antecedent"] : [],
  };
  const said = [
    !matching.length && notes.none,
    filtered && `The filters hide ${count(filtered)}.`,
    mirrors && `Another ${count(mirrors)} only repeat a pair the other way round.`,
  ];
  const about = [isSubject ? names[search.subject] : search.query, scopes[scope].name, listing.areDifferences && scopes[other]?.name];
  show[listing.id](rows, search, { ...notes, said, about });
}

function draw() {
  const scope = Math.max(0, scopeNamed("segment"));
  const other = scopes[scope].name && scopeNamed("against") !== scope ? scopeNamed("against") : -1;
  const search = searched(view.get("q") ?? "");
  const values = { ...Object.fromEntries(view), segment: scopes[scope].name, first: scopes[scope].name, against: scopes[other]?.name };
  for (const control of controls) {
    if (control.type === "checkbox") control.checked = view.has(control.name);
    else if (control.value !== (values[control.name] ?? "")) control.value = values[control.name] ?? "";
  }
  for (const part of document.querySelectorAll("[data-scope]")) part.hidden = Number(part.dataset.scope) !== scope;
  for (const part of document.querySelectorAll(".subject")) part.textContent = names[search.subject] ?? "";
  for (const part of document.querySelectorAll("#answer")) part.textContent = aboutSearch(search, scope);
  for (const part of document.querySelectorAll("#pairs")) part.hidden = search.subject == null;
  for (const listing of Object.values(listings)) drawListing(listing, search, scope, other);
  introduceDifferences(scope, other);
  drawMap(scope, search);
}

// Scrolls to the search, and further if the first rows that answer it are still out of sight.
function showAnswer() {
  document.getElementById("finder")?.scrollIntoView();
  document.querySelector(".listing:not([hidden]) tbody tr")?.scrollIntoView({ block: "nearest" });
}

function readAddress() {
  view = new URLSearchParams(location.hash.slice(1));
  isTyping = false;
  draw();
}

for (const control of controls) {
  control.oninput = () => {
    const name = control.name === "first" ? "segment" : control.name;
    const value = control.type === "checkbox" ? control.checked && "yes" : control.value;
    const top = control.getBoundingClientRect().top;
    // What is typed in one go is one step back.
    refilter({ [name]: value, ...(["q", "segment"].includes(name) && { group: null }) }, { replace: isTyping === control });
    isTyping = control.matches("input:not([type=checkbox])") && control;
    // The map above may have changed its height.
    scrollBy(0, control.getBoundingClientRect().top - top);
  };
  control.onkeydown = ({ key }) => {
    if (key !== "Enter" || !control.matches("input")) return;
    // A phone's keyboard would cover the answer.
    if (matchMedia("(pointer: coarse)").matches) control.blur();
    showAnswer();
  };
}
for (const entry of document.querySelectorAll("[data-group]")) {
  entry.firstElementChild.onclick = (event) => {
    event.preventDefault();
    change({ group: entry.open ? "all" : entry.dataset.group });
  };
}
document.getElementById("whole-map")?.addEventListener("click", () => chooseGroup(null));
document.getElementById("to-answer")?.addEventListener("click", showAnswer);
let drawnWidth = innerWidth;
// A phone's height changes as it scrolls, and that is no reason to draw again.
onresize = () => drawnWidth !== (drawnWidth = innerWidth) && draw();
onpopstate = readAddress;

document.documentElement.className = "scripted";
readAddress();
if (view.has("against")) document.getElementById("differences")?.scrollIntoView();
else if (Number(view.get("group"))) document.getElementById("map")?.scrollIntoView();
else if (view.has("q")) showAnswer();
