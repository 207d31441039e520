// The differences between segments. A row has its segment in `scope`, and in `other` the second, or -1 for all the others.

// Among all the baskets, every segment stands against all the others. Two segments are stored only one way round.
const isBetween = (row, scope, other) =>
  scopes[scope].name ? (row.scope === scope && row.other === other) || (row.scope === other && row.other === scope) : row.other < 0;
// Seen all at once, the segments must pass a stricter test.
const heldIn = (listing, scope, other) =>
  listing.rows.filter((row) => isBetween(row, scope, other) && (scopes[scope].name || row.is_headline));

function swapped(row) {
  const turned = { ...row, scope: row.other, other: row.scope, difference: row.difference && -row.difference };
  for (const key of Object.keys(row).filter((name) => name.endsWith("_a"))) {
    const twin = key.replace(/_a$/, "_b");
    [turned[key], turned[twin]] = [row[twin], row[key]];
  }
  return turned;
}

const differencesIn = (listing, scope, other) => heldIn(listing, scope, other)
  .map((row) => (other >= 0 && row.scope !== scope ? swapped(row) : row))
  .map((row) => ({ ...row, segment: scopes[row.scope].name, against: scopes[row.other]?.name ?? "all the others" }));

function differenceNotes(listing, scope, other) {
  const made = listing.comparisons.filter((each) => isBetween(each, scope, other));
  const [tested, differing] = ["tested", scopes[scope].name ? "differing" : "headlines"]
    .map((key) => made.reduce((sum, each) => sum + each[key], 0));
  const held = heldIn(listing, scope, other).length;
  const verdict = `Of ${counted(tested, "tests")}, ${count(differing)} ${differing === 1 ? "shows" : "show"} more than chance would explain.`;
  return {
    none: !made.length ? "Not compared." : held ? "None of them matches." : "None.",
    missing: [made.length && verdict, held < differing && `This page has room for ${count(held)} of those.`].filter(Boolean).join(" "),
    implied: scopes[scope].name ? ["segment", "against"] : ["against"],
  };
}

function introduceDifferences(scope, other) {
  const section = document.getElementById("differences");
  if (!section) return;
  const made = Object.values(listings).find((listing) => listing.areDifferences).comparisons.filter((each) => isBetween(each, scope, other));
  const [a, b, against] = [scopes[scope].name, scopes[other]?.name, section.querySelector("[name=against]")];
  against.disabled = !a;
  for (const option of against.options) option.disabled = Boolean(a) && option.value === a;
  section.querySelector(".compared").textContent =
    !a ? `Each of ${counted(made.length, "segments")} is compared with all the others.`
    : made.length ? `“Here” is ${a}, and “there” is ${b ?? "all the others"}.`
    : `This result is too large for the page to hold every comparison. “basketry compare” tests ${a} against ${b ?? "all the others"}.`;
}
