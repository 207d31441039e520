// The columns of each table. `value` is what sorts and downloads, and `text` what the page shows.
const formatter = (options) => {
  const format = new Intl.NumberFormat("en-US", options);
  return (value) => (value == null ? "–" : format.format(value));
};
const decimals = (digits, options) =>
  formatter({ minimumFractionDigits: digits, maximumFractionDigits: digits, ...options });
const count = decimals(0);
const percent = decimals(1, { style: "percent" });
const share = formatter({ style: "percent", minimumSignificantDigits: 3, maximumSignificantDigits: 3 });
const points = (difference) => decimals(1, { signDisplay: "exceptZero" })(100 * difference);
const chance = (p) => (p < 0.001 ? "under 0.1%" : percent(p));

const listed = (some) =>
  some.map((item) => (names[item].includes(" + ") ? `"${names[item]}"` : names[item])).join(" + ");
const side = (key, title) => ({ key, title, items: (row) => row[key], value: (row) => listed(row[key]) });
const words = (key, title, value) => ({ key, title, value, text: value });

function figure(key, title, format, value = (row) => row[key], more = {}) {
  return { key, title, value, text: (row) => format(value(row)), isFigure: true, ...more };
}

const ifStored = (table, column) => (tables[table]?.[column.key] ? [column] : []);
const ruleSides = [side("antecedent", "Baskets with"), side("consequent", "Also have")];
const baskets = (table) => [figure("freq", "Baskets", count), ...ifStored(table, figure("customers", "Customers", count))];
const howOften = figure("confidence", "How often", percent, confidence);
const liftColumn = figure("lift", "Lift", decimals(2), lift);
const shareColumn = figure("support", "Share of baskets", share, support);
const outOf = (part, whole) => ({ note: (row) => `${count(row[part])} of ${count(row[whole])}` });

const columnsOf = {
  items: [side("items", "Item"), shareColumn, figure("freq", "Baskets", count)],
  combinations: [side("items", "Items"), shareColumn, ...baskets("combinations")],
  rules: [...ruleSides, howOften, figure("usual", "Usually", percent, usualRate), liftColumn, ...baskets("rules")],
  pairs: [
    { ...side("consequent", "Also have"), note: (pair) => (isClear(pair) ? "" : doubt(pair)) },
    howOften, liftColumn, figure("freq", "Baskets", count),
  ],
  companions: [
    ...ruleSides, howOften, ...baskets("companions"),
    figure("expected_freq", "Expected", decimals(1)),
    figure("excess", "Extra baskets", decimals(1)),
    { ...liftColumn, note: (pair) => (pair.p_value > significance ? "could be chance" : "") },
    ...ifStored("companions", figure("excess_value", "Extra value", decimals(2))),
  ],
  differences: [
    ...(tables.differences?.items ? [side("items", "Items")] : ruleSides),
    words("segment", by, (row) => scopes[row.scope].name),
    figure("here", "Here", percent, (row) => row.freq / row.among, outOf("freq", "among")),
    figure("elsewhere", "Elsewhere", percent, (row) => row.other_freq / row.other_among, outOf("other_freq", "other_among")),
    figure("difference", "Gap in points", points, undefined, {
      value: (row) => 100 * row.difference,
      note: (row) => `${points(row.low)} to ${points(row.high)}`,
    }),
    figure("q_value", "Risk of chance", chance),
  ],
};

function doubt(pair) {
  return pair.g_score <= -clearScore ? "less often than usual" : "could be chance";
}
