// Unpacks what payload.py packed. An item is a position in `names` and `ids`, and a scope a position in `scopes`.
const { names, ids, excluded, scopes, by, unit, listings } = JSON.parse(document.getElementById("data").textContent);

for (const listing of Object.values(listings)) {
  const columns = Object.entries(listing.cells);
  listing.sides = listing.columns.filter((column) => column.isItems).map((column) => column.key);
  listing.rows = listing.cells.scope.map((_, at) => {
    const row = {};
    for (const [name, values] of columns) row[name] = values[at];
    row.all = listing.sides.flatMap((side) => [row[side]].flat(2));
    return row;
  });
}

const rowsIn = (id, scope) => (listings[id]?.rows ?? []).filter((row) => row.scope === scope);
const itemRow = (item, scope) => rowsIn("items", scope).find((row) => row.all[0] === item);

// Each pair is stored once. This turns those of an item so that they start from it.
function pairsFrom(item, scope) {
  return rowsIn("pairs", scope).filter((pair) => pair.all.includes(item)).map((pair) =>
    pair.antecedent[0] === item ? pair : {
      ...pair, antecedent: pair.consequent, consequent: pair.antecedent, confidence: pair.freq / pair.consequent_freq,
    });
}

// A pair may be stored in both directions. The one that starts from a searched item wins, and else the first.
function eachPairOnce(rows, search) {
  const seen = new Set();
  const starts = (row) => search.found.has(row.all[0]);
  return [...rows].sort((a, b) => starts(b) - starts(a)).filter((row) => {
    const key = String([...row.all].sort());
    return !seen.has(key) && seen.add(key);
  });
}
