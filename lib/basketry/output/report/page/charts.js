// Vega-Lite charts. Axes are keyed by position, and names are only ever data, never part of an expression.
const BARS = 18;
const MATRIX_SIDE = 18;
const narrow = innerWidth < 600;
const config = {
  font: getComputedStyle(document.body).fontFamily,
  view: { stroke: null },
  axis: { domain: false, ticks: false, labelPadding: 6, labelFontSize: 11.5, gridColor: "#edf0ee" },
  legend: { orient: "top", gradientThickness: 10, titleOrient: "left", titlePadding: 12, labelFontSize: 11.5 },
  style: { "guide-label": { fill: "#435355" }, "guide-title": { fill: "#435355", fontWeight: 600 } },
};

async function chart(id, spec, renderer = "svg") {
  const place = document.querySelector(`#${id} .chart`);
  if (!place) return null;
  const sized = { width: "container", autosize: { type: "fit-x", contains: "padding" }, config, ...spec };
  return (await vegaEmbed(place, sized, { actions: false, renderer })).view;
}

const namedAxis = (field, labels, axis = {}) => ({
  field,
  type: "ordinal",
  title: null,
  axis: { labelExpr: `${labels}[datum.value]`, labelLimit: narrow ? 95 : 180, ...axis },
});
const tooltip = (...fields) => fields.map((field) => ({ field, type: "nominal" }));
const ruleTooltip = tooltip("Baskets with", "Also have", "Confidence", "Lift", "Baskets");
const described = (rule) => ({
  ...rule,
  "Baskets with": listed(rule.sides[0]) + (rule.segment ? ` (${rule.segment})` : ""),
  "Also have": listed(rule.sides[1]),
  Confidence: percent(rule.confidence),
  Lift: ratio(rule.lift),
  Baskets: count(rule.freq),
});
const liftColour = (scale) => ({
  field: "lift",
  type: "quantitative",
  title: "Lift",
  scale: { type: "log", interpolate: "lab", ...scale },
  legend: { format: ".3~r", gradientLength: narrow ? 140 : 200 },
});

// The highest lift is drawn last, on top.
const dots = (some) => some.map(described).sort((a, b) => a.lift - b.lift);

function drawScatter() {
  if (!rules.length) return null;
  // The scales are fixed, so that a search moves no dot.
  const domain = (measure) => [Math.min, Math.max].map((end) => end(...rules.map((rule) => rule[measure])));
  const [least, most] = domain("support");
  const crowded = rules.length > 500;
  return chart("scatter", {
    height: narrow ? 260 : 315,
    data: { name: "rules" },
    mark: { type: "circle", size: crowded ? 26 : 70, opacity: 0.8 },
    encoding: {
      x: {
        field: "support", type: "quantitative", title: "Support",
        scale: { type: "log", domain: [least / 1.1, most * 1.1], nice: false },
        axis: { format: ".2~p", tickCount: 5, labelOverlap: "greedy", labelSeparation: 8 },
      },
      y: {
        field: "confidence", type: "quantitative", title: "Confidence",
        scale: { domain: [Math.max(0, domain("confidence")[0] - 0.02), domain("confidence")[1]], nice: true },
        axis: { format: ".3~p", tickCount: 6 },
      },
      color: liftColour({ domain: domain("lift"), range: ["#e9d66b", "#3aa99b", "#1d5a8c", "#1b1450"] }),
      tooltip: ruleTooltip,
    },
  }, "canvas");
}

async function drawFrequencies() {
  const bars = data.items.length
    ? data.items.slice(0, BARS).map(([item, freq]) => ({ sides: [[item]], freq, support: freq / data.baskets }))
    : itemsets.slice(0, BARS);
  const values = bars.map((bar, position) => ({
    ...bar, position, Item: listed(bar.sides[0]) + (bar.segment ? ` (${bar.segment})` : ""), Baskets: count(bar.freq),
  }));
  const view = await chart("frequencies", {
    height: 19 * values.length,
    params: [{ name: "labels", value: values.map((bar) => bar.Item) }],
    data: { values },
    mark: { type: "bar", color: "#2a8c85", cornerRadiusEnd: 3, height: { band: 0.75 }, cursor: "pointer" },
    encoding: {
      y: namedAxis("position", "labels"),
      x: { field: "support", type: "quantitative", title: "Support", axis: { format: ".3~p", tickCount: 5 } },
      tooltip: tooltip("Item", "Baskets"),
    },
  });
  view?.addEventListener("click", (_, mark) => mark?.datum?.sides && searchFor(mark.datum.sides[0][0]));
}

function drawMatrix() {
  const surplus = (link) => link.freq * (1 - 1 / link.lift);
  const links = (pairs.length ? pairs : rules).filter((link) => link.freq).sort((a, b) => surplus(b) - surplus(a));
  const side = narrow ? 12 : MATRIX_SIDE;
  const rows = new Map();
  const columns = pairs.length ? rows : new Map();
  const cells = new Map();
  for (const link of links) {
    const [row, column] = [rows, columns].map((axis, position) => {
      const label = listed(link.sides[position]);
      if (!axis.has(label) && axis.size < side) axis.set(label, axis.size);
      return axis.get(label);
    });
    const key = `${row} ${column}`;
    if (row != null && column != null && !cells.has(key)) cells.set(key, { ...described(link), row, column });
  }
  const values = [...cells.values()];
  const highest = Math.max(2, ...values.map((cell) => cell.lift));
  const roomy = document.querySelector("#matrix .chart")?.clientWidth - 180 > 30 * columns.size;
  const darkCell = `datum.lift > ${highest ** 0.62}`;
  return chart("matrix", {
    height: (narrow ? 19 : 25) * new Set(values.map((cell) => cell.row)).size,
    params: [{ name: "rowNames", value: [...rows.keys()] }, { name: "columnNames", value: [...columns.keys()] }],
    data: { values },
    encoding: {
      y: namedAxis("row", "rowNames"),
      x: namedAxis("column", "columnNames", { labelAngle: roomy ? -35 : -90 }),
      tooltip: ruleTooltip,
    },
    layer: [
      {
        mark: { type: "rect", stroke: "#fff", strokeWidth: 2, cornerRadius: 3 },
        encoding: {
          color: liftColour({ domain: [1 / highest, 1, highest], range: ["#c9772b", "#f3f4ee", "#0d6560"], clamp: true }),
        },
      },
      ...(roomy ? [{
        mark: { type: "text", fontSize: 11, color: { expr: `${darkCell} ? '#fff' : '#1c2b2d'` } },
        encoding: { text: { field: "lift", type: "quantitative", format: ".1f" } },
      }] : []),
    ],
  });
}

function drawPasses() {
  const counted = data.passes.filter((pass) => pass.candidates != null || pass.survivors != null);
  if (!counted.length) return null;
  const values = counted.flatMap((pass, position) => ["candidates", "survivors"]
    .filter((kind) => pass[kind] != null)
    .map((kind) => ({ position, kind, size: pass[kind], Pass: pass.name, Count: `${count(pass[kind])} ${kind}` })));
  const powers = Math.ceil(Math.log10(Math.max(10, ...values.map((bar) => bar.size))));
  return chart("passes", {
    height: 30 * counted.length,
    params: [{ name: "labels", value: counted.map((pass) => pass.name) }],
    data: { values },
    mark: { type: "bar", cornerRadiusEnd: 3 },
    encoding: {
      y: namedAxis("position", "labels"),
      yOffset: { field: "kind" },
      x: {
        field: "size", type: "quantitative", title: "Count (log scale)", stack: null,
        scale: { type: "symlog" },
        axis: {
          values: Array.from({ length: powers + 1 }, (_, power) => 10 ** power),
          labelExpr: "format(datum.value, '~s')",
        },
      },
      color: { field: "kind", title: null, scale: { domain: ["candidates", "survivors"], range: ["#c3cfcd", "#14746f"] } },
      tooltip: tooltip("Pass", "Count"),
    },
  });
}
