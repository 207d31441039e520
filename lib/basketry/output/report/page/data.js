// Unpacks what payload.py packed. An item is a position in `names`, and a scope a position in `scopes`:
// all the baskets come first, and then each segment.
const { names, scopes, by, clearScore, clearCount, significance, tables } =
  JSON.parse(document.getElementById("data").textContent);

function rowsOf(table) {
  const columns = Object.entries(tables[table] ?? {});
  return (tables[table]?.scope ?? []).map((_, at) => {
    const row = {};
    for (const [name, values] of columns) row[name] = values[at];
    row.items ??= [...row.antecedent, ...row.consequent];
    return row;
  });
}

const [items, combinations, rules, pairs, companions, differences] =
  ["items", "combinations", "rules", "pairs", "companions", "differences"].map(rowsOf);

const support = (row) => row.freq / scopes[row.scope].baskets;
const confidence = (rule) => rule.freq / rule.antecedent_freq;
const usualRate = (rule) => rule.consequent_freq / scopes[rule.scope].baskets;
const lift = (rule) => rule.adjusted_lift ?? confidence(rule) / usualRate(rule);
const isClear = (pair) => pair.g_score >= clearScore && pair.freq >= clearCount;

// The lift at the low end of Wilson's interval, so that a few lucky baskets do not lead.
function cautiousLift(rule) {
  const [n, p, z] = [rule.antecedent_freq, confidence(rule), 3];
  const least = (p + z * z / (2 * n) - z * Math.sqrt(p * (1 - p) / n + (z / (2 * n)) ** 2)) / (1 + z * z / n);
  return least / usualRate(rule);
}

const reversed = (pair) => ({
  ...pair,
  antecedent: pair.consequent, antecedent_freq: pair.consequent_freq,
  consequent: pair.antecedent, consequent_freq: pair.antecedent_freq,
});

// The item's pairs as rules that start from it, the strongest first. A condensed result may have a pair only as a rule.
function pairsFrom(item, scope) {
  const own = [...rules, ...pairs]
    .filter((row) => row.scope === scope && row.items.length === 2 && row.items.includes(item))
    .map((row) => (row.antecedent[0] === item ? row : reversed(row)));
  return [...new Map(own.map((pair) => [pair.consequent[0], pair])).values()]
    .sort((a, b) => isClear(b) - isClear(a) || cautiousLift(b) - cautiousLift(a));
}
