// Unpacks what payload.py packed. An item is a position in `names`.
const data = JSON.parse(document.getElementById("data").textContent);
const { names } = data;

const measures = ([freq, support, confidence, lift]) => ({ freq, support, confidence, lift });
const unpack = ([sides, values, segment]) => ({ sides, segment, ...measures(values) });
const rules = data.rules.map(unpack);
const itemsets = data.itemsets.map(unpack);
const compared = data.compared.map(([sides, cells]) => ({
  sides,
  cells: cells.map((cell) => cell && { ...measures(cell[0]), passes: cell[1] }),
}));
const itemFreq = new Map(data.items);
// Each pair in both directions, as a rule from one item to the other.
const pairs = data.pairs
  .filter(([a, b]) => itemFreq.has(a) && itemFreq.has(b))
  .flatMap(([a, b, freq]) => [[a, b], [b, a]].map(([from, to]) => ({
    sides: [[from], [to]],
    freq,
    confidence: freq / itemFreq.get(from),
    lift: (freq * data.baskets) / (itemFreq.get(from) * itemFreq.get(to)),
  })));

const formatter = (options) => {
  const format = new Intl.NumberFormat("en-US", options);
  return (value) => (value == null ? "–" : format.format(value));
};
const count = formatter({});
const percent = formatter({ style: "percent", minimumFractionDigits: 1 });
const share = formatter({ style: "percent", minimumSignificantDigits: 3, maximumSignificantDigits: 3 });
const ratio = formatter({ minimumFractionDigits: 2, maximumFractionDigits: 2 });
const listed = (items) => items.map((item) => names[item]).join(" + ");
