// What a search means. Commas or plus signs part its terms, and a row matches if it has an item for each.
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/\s+/g, " ").trim();
const foldedNames = names.map(folded);
const itemsWhere = (test) => new Set([...names.keys()].filter((item) => test(foldedNames[item])));
const exactly = (item) => `"${names[item]}"`;

// A number matches only in full, so 39 does not find 390.
const hasWord = (name, word) => (/^\d+$/.test(word) ? name.split(/\D+/).includes(word) : name.includes(word));
const itemsWith = (words) => itemsWhere((name) => words.every((word) => hasWord(name, word)));

// Words that no one name holds are taken for several items, each with as many of the words as it has.
function termsOfWords(words) {
  let length = words.length;
  while (length > 1 && !itemsWith(words.slice(0, length)).size) length--;
  return length ? [itemsWith(words.slice(0, length)), ...termsOfWords(words.slice(length))] : [];
}

// Each term as the set of the items that it names. A name in quotes is that item alone.
function termsOf(query) {
  const chosen = names.findIndex((_, item) => exactly(item) === query);
  if (chosen >= 0) return [new Set([chosen])];
  const parts = folded(query).match(/ ?["“][^"”]+["”]|[^,+]+/g) ?? (query.trim() ? [query.trim()] : []);
  return parts.flatMap((part) => {
    const quoted = part.match(/^ ?["“](.+)["”]$/)?.[1].trim();
    if (quoted) return [itemsWhere((name) => name === quoted)];
    return termsOfWords(part.split(/["“” ]/).filter(Boolean));
  });
}

function searched(query) {
  const terms = termsOf(query);
  const found = new Set(terms.flatMap((term) => [...term]));
  const named = [...found].filter((item) => foldedNames[item] === folded(query));
  return {
    found,
    isEmpty: !terms.length,
    // The one item that the search is about, if there is one.
    subject: found.size === 1 && terms.every((term) => term.size) ? [...found][0] : named[0],
    matches: (some) => terms.every((term) => some.some((item) => term.has(item))),
  };
}
