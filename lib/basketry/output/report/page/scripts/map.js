// The map. Python lays it out, and this gives each thing a cell of a grid, so that no two labels overlap at any width.
const COLOURS = ["#14746f", "#c2571a", "#5b57b8", "#b03a68", "#4d7c0f", "#1d6fb0", "#9a6b00", "#8444a8", "#b3362f", "#52616b"];
const CELL = { width: 112, ofItem: 64, ofGroup: 128 };
// Some cells stay empty, so that neighbours on the map can stay neighbours on the grid.
const FILL = 0.75;
const colourOf = (group) => COLOURS[group % COLOURS.length];

function shape(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

// A honeycomb with just enough rows for so many things, and at most `tallest` pixels high.
function gridFor(things, width, cellHeight, tallest) {
  const across = Math.max(3, Math.floor(width / CELL.width));
  const rows = Math.min(Math.max(Math.ceil((1.8 * things) / (across - 0.5)), Math.ceil(2 * Math.sqrt(things)) - 1), Math.floor(tallest / cellHeight));
  const cells = [];
  for (let row = 0; row < rows; row++) {
    for (let at = (row % 2) / 2; at < across - 0.5; at++) cells.push([((at + 0.5) * width) / across, row * cellHeight]);
  }
  return { cells, width, cellWidth: width / across, cellHeight, height: rows * cellHeight, room: Math.ceil(FILL * cells.length) };
}

// Each thing in turn takes the free cell nearest to its place in the layout. That tears some neighbours apart,
// so things then change cells while this shortens their `ties`, each two positions in `things` and a weight.
function placed(things, ties, { cells, width, height, cellHeight }) {
  const [across, down] = ["x", "y"].map((axis) => {
    const values = things.map((thing) => thing[axis]);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    return (thing) => (high > low ? (thing[axis] - low) / (high - low) : 0.5);
  });
  const wanted = things.map((thing) => [(0.1 + 0.8 * across(thing)) * width, down(thing) * (height - cellHeight)]);
  const apart = (a, b) => (a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2;
  const own = [];
  for (const place of wanted) {
    own.push(cells.filter((cell) => !own.includes(cell)).reduce((best, cell) => (apart(cell, place) < apart(best, place) ? cell : best)));
  }
  const tiesOf = things.map((_, at) => ties.filter(([a, b]) => a === at || b === at));
  const strain = (at) =>
    at < 0 ? 0 : tiesOf[at].reduce((sum, [a, b, weight]) => sum + weight * apart(own[a], own[b]), apart(own[at], wanted[at]));
  const trade = (at, other, cell) => {
    if (other >= 0) own[other] = own[at];
    own[at] = cell;
  };
  for (let round = 0; round < 6; round++) {
    for (const at of things.keys()) {
      for (const cell of cells) {
        const [other, left] = [own.indexOf(cell), own[at]];
        const before = strain(at) + strain(other);
        trade(at, other, cell);
        if (strain(at) + strain(other) >= before) trade(at, other, left);
      }
    }
  }
  return things.map((thing, at) => ({ ...thing, x: own[at][0], y: own[at][1] }));
}

// A straight line would seem to join the cells that lie between its ends.
function line(a, b, strength, colour) {
  const bend = [(a.x + b.x) / 2 + (b.y - a.y) / 7, (a.y + b.y) / 2 - (b.x - a.x) / 7];
  return shape("path", { d: `M${a.x},${a.y}Q${bend} ${b.x},${b.y}`, stroke: colour, "stroke-width": 0.8 + 4 * strength });
}

function inCell(node, thing, grid) {
  node.style.cssText = `left: ${thing.x - grid.cellWidth / 2}px; top: ${thing.y}px; width: ${grid.cellWidth}px;
    height: ${grid.cellHeight}px; --colour: ${colourOf(thing.group)}`;
  return node;
}

const membersOf = (map, group) => map.groups[group].items.map(([item, x, y]) => ({ item, group, x, y }));

// Returns the shapes under the labels, and the labels.
function itemsDrawn(map, members, grid, search) {
  const at = new Map(members.map(({ item }, position) => [item, position]));
  const links = map.links.filter(([a, b]) => at.has(a) && at.has(b));
  // On a map of several groups, each must above all stay in one piece.
  const pull = members.some(({ group }) => group !== members[0].group) ? 6 : 0.1;
  const ties = links.map(([a, b]) => [at.get(a), at.get(b)]).map(([a, b]) => [a, b, members[a].group === members[b].group ? pull : 0.3]);
  const spots = new Map(placed(members, ties, grid).map((each) => [each.item, each]));
  const dot = (item) => ({ x: spots.get(item).x, y: spots.get(item).y + 12 });
  const lines = links.map(([a, b, strength]) => {
    const [group, other] = [spots.get(a).group, spots.get(b).group];
    const node = line(dot(a), dot(b), strength, group === other ? colourOf(group) : "#8a9896");
    node.classList.toggle("chosen", [a, b].includes(search.subject));
    return node;
  });
  const labels = [...spots.values()].map((spot) => {
    const name = nameOf(spot.item, search);
    name.replaceChildren(element("span", {}, names[spot.item]));
    return inCell(Object.assign(name, { title: names[spot.item] }), spot, grid);
  });
  return [lines, labels];
}

function groupsDrawn(map, grid) {
  const bridges = map.bridges.filter(([a, b]) => Math.max(a, b) < grid.room);
  const first = map.groups.slice(0, grid.room).map((each, group) => ({ ...each, group }));
  const groups = placed(first, bridges.map(([a, b]) => [a, b, 2]), grid);
  const largest = Math.max(...groups.map((each) => each.items.length));
  const middle = ({ x, y }) => ({ x, y: y + 42 });
  const shapes = bridges.map(([a, b, strength]) => line(middle(groups[a]), middle(groups[b]), Math.min(strength, 1), "#8a9896"));
  for (const each of groups) {
    const [{ x, y }, colour] = [middle(each), colourOf(each.group)];
    const r = 18 + 22 * Math.sqrt(each.items.length / largest);
    const dots = new Map(each.items.map(([item, dx, dy]) => [item, { x: x + 0.8 * r * dx, y: y + 0.8 * r * dy }]));
    shapes.push(
      shape("circle", { cx: x, cy: y, r, fill: `color-mix(in srgb, ${colour} 13%, white)` }),
      ...map.links.filter(([a, b]) => dots.has(a) && dots.has(b)).map(([a, b]) => line(dots.get(a), dots.get(b), 0, colour)),
      ...[...dots.values()].map((dot, at) => shape("circle", { cx: dot.x, cy: dot.y, r: at ? 2 : 3.5, fill: colour })));
  }
  const labels = groups.map((each) => {
    const label = element("span", {}, `${each.group + 1}. ${each.name}`);
    const onclick = () => chooseGroup(each.group);
    return inCell(element("button", { className: "group", title: each.name, onclick }, label), each, grid);
  });
  return [shapes, labels];
}

// What to draw: one group, or else every item if all have room, or else the main groups.
function pictureOf(map, group, width, search) {
  const tallest = Math.min(640, Math.max(width, 520));
  const members = group == null
    ? map.groups.flatMap((each, at) => membersOf(map, at).map((one) => ({ ...one, x: each.x + one.x / 5, y: each.y + one.y / 5 })))
    : membersOf(map, group);
  let grid = gridFor(members.length, width, CELL.ofItem, tallest);
  if (group != null) {
    // The chosen item is drawn, however minor it is.
    const drawn = members.filter(({ item }, at) => at < grid.room || item === search.subject);
    const size = map.groups[group].members.length;
    const said = drawn.length < size ? `${drawn.length} of its ${count(size)} items are drawn, and the list has them all.` : "";
    return [grid, `Group ${group + 1}. ${said}`, ...itemsDrawn(map, drawn, grid, search)];
  }
  if (members.length <= grid.room) return [grid, "", ...itemsDrawn(map, members, grid, search)];
  grid = gridFor(map.groups.length, width, CELL.ofGroup, tallest);
  const said = grid.room < map.groups.length ? `The first ${grid.room} groups are drawn, and the list has the rest. ` : "";
  return [grid, `${said}Choose a group to see its items.`, ...groupsDrawn(map, grid)];
}

// In the address, a group is its number. With none there, the map follows the search.
function chooseGroup(group) {
  const hadFocus = document.querySelector("#picture:focus-within, #whole-map:focus");
  change({ group: group == null ? "all" : group + 1 });
  if (hadFocus) document.querySelector("#picture > [tabindex='0'], #picture > button").focus({ preventScroll: true });
  document.getElementById("picture").scrollIntoView({ block: "nearest" });
}

function drawMap(scope, search) {
  const [picture, map] = [document.getElementById("picture"), scopes[scope].map];
  if (!picture) return;
  picture.parentNode.hidden = !map;
  if (!map) return;
  const entries = [...document.querySelectorAll(`#map [data-scope="${scope}"] [data-group]`)];
  const home = map.groups.findIndex(({ members }) => members.includes(search.subject));
  const asked = view.has("group") ? Number(view.get("group")) - 1 : home;
  const group = map.groups[asked] ? asked : null;
  const [grid, said, shapes, labels] = pictureOf(map, group, picture.clientWidth, search);
  const svg = shape("svg", { width: grid.width, height: grid.height, "aria-hidden": true });
  svg.append(...shapes);
  picture.replaceChildren(svg, ...labels);
  picture.querySelector(".item")?.setAttribute("tabindex", 0);
  entries.forEach((entry, at) => {
    entry.open = at === group;
    entry.style.setProperty("--colour", colourOf(at));
  });
  if (group != null) {
    const [entry, list] = [entries[group], entries[group].closest(".groups")];
    entry.parentNode.closest("details")?.setAttribute("open", "");
    const top = entry.getBoundingClientRect().top - list.getBoundingClientRect().top;
    if (top < 0 || top > list.clientHeight - 100) list.scrollTop += top;
  }
  const alone = search.subject != null && home < 0 ? `${names[search.subject]} is in none of these groups.` : "";
  document.querySelector("#map [role=status]").textContent = `${said} ${alone}`.trim();
  document.getElementById("whole-map").hidden = group == null;
  document.getElementById("to-answer").hidden = search.subject == null;
}
