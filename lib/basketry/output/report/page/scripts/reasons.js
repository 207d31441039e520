// Why something is not on the page. Each function gives a sentence, or nothing if nothing is missing.
const inQuotes = (terms) => terms.map((term) => `“${term.text}”`);
const place = (scope) => (scopes[scope].name ? ` in ${scopes[scope].name}` : "");
const isCut = (id, scope) => rowsIn(id, scope).length < (listings[id]?.totals[scope] ?? 0);

function aboutSearch(search, scope) {
  if (search.unknown.length) {
    const absent = (listings.items?.totals[0] ?? 0) - rowsIn("items", 0).length;
    return `No item on this page matches ${inQuotes(search.unknown).join(" or ")}.`
      + (absent > 0 ? ` The page has no room for the ${count(absent)} rarest.` : "");
  }
  if (search.wasSplit) {
    return `No one item has all these words, so the tables show ${inQuotes(search.terms).join(" together with ")}.`;
  }
  return search.subject == null ? "" : aboutItem(search.subject, scope);
}

function aboutItem(item, scope) {
  const [row, { minCount }] = [itemRow(item, scope), scopes[scope]];
  const name = names[item] + (ids[item] && !names[item].endsWith(`(${ids[item]})`) ? ` (${ids[item]})` : "");
  if (excluded.includes(item)) return `${name} was left out of the count with --exclude.`;
  if (row) {
    const threshold = row.is_rare ? `, which is under the threshold of ${count(minCount)}` : "";
    return `${name} ${unit === "baskets" ? "is in" : "has"} ${counted(row.freq, unit)}${place(scope)}${threshold}.`;
  }
  if (isCut("items", scope)) {
    return `${name} is not among the ${count(rowsIn("items", scope).length)} best sellers that this page holds${place(scope)}.`;
  }
  return `This result has no count of ${name}${place(scope)}. It may be under the threshold there.`;
}

// `isSubject` says that the rows are those of the search's one item.
function whyNone(listing, search, scope, isSubject) {
  const where = by && !scopes[scope].name ? " in any one segment" : place(scope);
  if (search.unknown.length || listing.id === "items") return search.isEmpty ? "None." : `None matches${place(scope)}.`;
  if (search.isEmpty) return `There are no ${listing.noun}${place(scope)}.`;
  if (!isSubject) return `None of the ${listing.noun} on this page matches.`;
  if (excluded.includes(search.subject)) return "None, because it was left out of the count.";
  if (itemRow(search.subject, scope)?.is_rare) return `None, because an item under the threshold is not searched for ${listing.noun}.`;
  if (whatIsLeftOut(listing, search, scope, isSubject)) return "None on this page.";
  if (listing.id === "pairs" && listing.isComplete) {
    const { minCount, name } = scopes[scope];
    const enough = by && !name ? "often enough" : `in ${counted(minCount, unit)} or more`;
    return `None, because no other item is with it ${enough}${where}.`;
  }
  return `None, because no ${listing.noun} with it pass the settings of this result${where}.`;
}

function whatIsLeftOut(listing, search, scope, isSubject) {
  if (!isCut(listing.id, scope)) return "";
  const rows = rowsIn(listing.id, scope);
  const own = isSubject ? itemRow(search.subject, scope)?.[`${listing.id}_total`] : null;
  const [held, total, whose] = own == null
    ? [rows.length, listing.totals[scope], ""]
    : [rows.filter((row) => row.all.includes(search.subject)).length, own, ` with ${names[search.subject]}`];
  if (held === total) return "";
  return `This page has room for ${count(held)} of the ${count(total)} ${listing.noun}${whose}, and leaves out ${count(total - held)}. `
    + (listing.id === "items" ? "It keeps the best sellers." : "It keeps the best overall, and then the best for each item.");
}
