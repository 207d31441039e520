// What a search means. Commas or plus signs part its terms, and a row matches if it has an item for each.
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/\s+/g, " ").trim();
const foldedNames = names.map(folded);
const foldedIds = ids.map((id) => id && folded(id));
const itemsWhere = (test) => new Set([...names.keys()].filter(test));
const exactly = (item) => `"${names[item]}"`;

// A number matches only in full, so 39 does not find 390. So does an id.
const hasWord = (name, word) => (/^\d+$/.test(word) ? name.split(/\D+/).includes(word) : name.includes(word));

function termOf(words) {
  const text = words.join(" ");
  const items = itemsWhere((item) => foldedIds[item] === text || words.every((word) => hasWord(foldedNames[item], word)));
  return { text, items };
}

// Words that no one name holds are taken for several items, each with as many of the words as it has.
function termsOfWords(words) {
  let length = words.length;
  while (length > 1 && !termOf(words.slice(0, length)).items.size) length--;
  return length ? [termOf(words.slice(0, length)), ...termsOfWords(words.slice(length))] : [];
}

// The terms of each part between commas. A name in quotes is that item alone.
function partsOf(query) {
  const chosen = names.findIndex((_, item) => exactly(item) === query);
  if (chosen >= 0) return [[{ text: names[chosen], items: new Set([chosen]) }]];
  const whole = termOf(folded(query).split(" "));
  // Some names have a comma or a plus of their own.
  if ([...whole.items].some((item) => [foldedNames[item], foldedIds[item]].includes(whole.text))) return [[whole]];
  return (folded(query).match(/ ?["“][^"”]+["”]|[^,+→]+/g) ?? [whole.text]).map((part) => {
    const text = part.match(/^ ?["“](.+)["”]$/)?.[1].trim();
    if (text) return [{ text, items: itemsWhere((item) => foldedNames[item] === text || foldedIds[item] === text) }];
    return termsOfWords(part.split(/["“” ]/).filter(Boolean));
  });
}

function searched(query) {
  const parts = query.trim() ? partsOf(query) : [];
  const terms = parts.flat();
  const unknown = terms.filter((term) => !term.items.size);
  const found = new Set(unknown.length ? [] : terms.flatMap((term) => [...term.items]));
  const named = [...found].filter((item) => [foldedNames[item], foldedIds[item]].includes(folded(query)));
  return {
    query, terms, found, unknown,
    isEmpty: !terms.length,
    wasSplit: parts.some((part) => part.length > 1),
    // The one item that the search is about, if there is one.
    subject: found.size === 1 ? [...found][0] : named[0],
    matches: (some) => terms.every((term) => some.some((item) => term.items.has(item))),
  };
}
