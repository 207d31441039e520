// One search drives the tables and the scatter plot.
const SHORTCUTS = 10;
const COMPANIONS = 8;
const [search, side, segment] = ["search", "side", "segment"].map((id) => document.getElementById(id));
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().trim();
const foldedNames = names.map(folded);
let found = null; // The items that the search names, or null when it is empty.
let scatter = null;

function searchFor(item) {
  search.value = names[item];
  update(new Set([item]));
  document.getElementById("finder").scrollIntoView({ block: "nearest" });
}

// A whole name finds that item alone, and anything else finds the names that contain it.
function typedItems() {
  const typed = folded(search.value);
  if (!typed) return null;
  const all = [...names.keys()];
  const whole = all.filter((item) => foldedNames[item] === typed);
  return new Set(whole.length ? whole : all.filter((item) => foldedNames[item].includes(typed)));
}

function matches(row) {
  if (segment.value && row.segment != null && row.segment !== segment.value) return false;
  const items = side.value && row.sides.length > 1 ? row.sides[side.value] : row.sides.flat();
  return !found || items.some((item) => found.has(item));
}

function companions() {
  if (found?.size !== 1) return [];
  const best = pairs.filter((pair) => found.has(pair.sides[0][0])).slice(0, COMPANIONS);
  if (!best.length) return [];
  const [item] = found;
  const overall = data.by ? " in all segments" : "";
  return [
    element("div", {}, `Of the ${count(itemFreq.get(item))} baskets with “${names[item]}”${overall}, this share also has:`),
    ...best.map((pair) =>
      element("span", {}, chip(pair.sides[1][0]), `${percent(pair.confidence)}, lift ${ratio(pair.lift)}`)),
  ];
}

function update(items) {
  found = items;
  const matchingRules = rules.filter(matches);
  showRules(matchingRules);
  showItemsets(itemsets.filter(matches));
  showCompared(compared.filter(matches));
  document.getElementById("shortcuts").replaceChildren(...shortcuts.map(chip));
  document.getElementById("companions").replaceChildren(...companions());
  return scatter?.data("rules", dots(matchingRules)).resize().runAsync();
}

const shortcuts = [...(itemFreq.size ? itemFreq : names).keys()].slice(0, SHORTCUTS);
if (search) {
  const option = (value) => element("option", { value }, value);
  const segments = new Set([...rules, ...itemsets].map((row) => row.segment).filter(Boolean));
  segment.append(...[...segments].sort().map(option));
  document.getElementById("names").append(...names.slice(0, 5000).sort().map(option));
  search.oninput = () => update(typedItems());
  side.onchange = segment.onchange = () => update(found);
  // The tables come first, because the charts take a moment.
  update(typedItems());
}
[scatter] = await Promise.all([drawScatter(), drawFrequencies(), drawMatrix(), drawPasses()]);
if (search) await update(found);
document.body.dataset.ready = "true";
