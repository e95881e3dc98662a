"use strict";
// Text from the repository enters the page only as text nodes, never as markup.

const BOX = { width: 204, height: 56, gapX: 40, gapY: 8, characters: 24 };
const FIRST_ROOTS = 8;
const MORE_AT_ONCE = 20;
const CONFIDENCES = ["certain", "likely", "possible"];
const LEVELS = ["error", "warning", "note"];

const byId = (id) => document.getElementById(id);
const graph = byId("graph");
const nodes = JSON.parse(byId("data").textContent);
const origin = { children: [] };
for (const node of nodes) {
  node.above = nodes[node.parent] ?? origin;
  node.above.children.push(node);
  node.children = [];
  node.words = [node.id, node.entries, node.tests, node.patchTests, node.findings.map((one) => [one.message, one.pattern])]
    .flat(2).join(" ").toLowerCase();
}
let selected = null;
let rows = [];

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

function wayDown(node) {
  return node === origin ? [] : [node, ...wayDown(node.above)];
}

// What is shown: a node is `kept` by the filters, and `open` once the user or the ranking has unfolded it.

const atMost = (scale, value, limit) => scale.indexOf(value) <= scale.indexOf(limit);
const findingsOf = (node) => node.findings.filter((one) => atMost(LEVELS, one.level, byId("level").value));
const testsOf = (node) => [...(node.patchTests ?? []), ...(node.tests ?? [])];
const searchWords = () => byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
const ONLY = {
  "": () => true,
  findings: (node) => findingsOf(node).length > 0,
  entries: (node) => node.entries.length > 0,
  unreached: (node) => node.tests !== undefined && testsOf(node).length === 0,
};

function applyFilters() {
  const words = searchWords();
  const narrowed = words.length > 0 || byId("only").value !== "";
  for (const node of nodes) node.kept = node.open = false;
  for (const node of nodes) {
    node.matches = atMost(CONFIDENCES, node.confidence, byId("confidence").value)
      && ONLY[byId("only").value](node) && words.every((word) => node.words.includes(word));
    if (!node.matches) continue;
    for (const step of wayDown(node)) {
      step.kept = true;
      step.open ||= narrowed || node.best;
    }
  }
  for (const root of kept(origin).slice(0, FIRST_ROOTS)) root.open = true;
  for (const card of document.querySelectorAll("#findings details, #targets details")) {
    const text = card.textContent.toLowerCase();
    card.hidden = !atMost(LEVELS, card.dataset.level, byId("level").value) || !words.every((word) => text.includes(word));
  }
  draw();
}

const kept = (node) => node.children.filter((child) => child.kept);
const opened = (node) => kept(node).filter((child) => child.open);

function openMore(node) {
  const next = kept(node).filter((child) => !child.open).slice(0, MORE_AT_ONCE);
  for (const child of next) child.open = true;
  return next[0];
}

function toggle(node) {
  if (opened(node).length === 0) openMore(node);
  else for (const child of node.children) child.open = false;
}

// Drawing: each first child stands level with its parent, so a way up reads as one row.

function layOut(parent, depth, y) {
  const shown = opened(parent);
  const hidden = kept(parent).length - shown.length;
  const items = hidden > 0 && shown.length > 0 ? [...shown, { above: parent, hidden, children: [] }] : shown;
  for (const item of items) {
    Object.assign(item, { depth, x: depth * (BOX.width + BOX.gapX), y, height: item.hidden ? 28 : BOX.height });
    rows.push(item);
    y = Math.max(layOut(item, depth + 1, y), y + item.height + BOX.gapY);
  }
  return y;
}

function marks(node) {
  const [gravest] = findingsOf(node);
  const tests = testsOf(node).length;
  const reached = node.patchTests?.length ? "patch's test" : `${tests} test${tests === 1 ? "" : "s"}`;
  return [
    gravest && element("span", gravest.level, gravest.level),
    node.changed && element("span", "changed", node.changed),
    node.entries.length > 0 && element("span", "entry", node.entries[0]),
    node.tests && (tests ? element("span", "good", reached) : element("span", "quiet", "no test found")),
  ];
}

// A long class name would push out the method's, which is what tells the boxes apart.
function shortName(name) {
  const last = name.slice(name.lastIndexOf(".") + 1);
  if (name.length <= BOX.characters || last === name) return name;
  return `${name.slice(0, Math.max(BOX.characters - last.length - 2, 0))}….${last}`;
}

function nodeBox(node) {
  const level = findingsOf(node).find((one) => one.level !== "note")?.level;
  const tone = level ?? (node.changed ? "changed" : node.entries.length ? "entry" : "");
  const box = element(
    "div", `node ${tone} ${node.matches ? "" : "passed"}`,
    element("div", "name", shortName(node.name)),
    element("div", "quiet", node.place.split("/").slice(-2).join("/")),
    element("div", "marks", ...marks(node)),
  );
  box.title = node.id;
  if (kept(node).length > 0) {
    const isOpen = opened(node).length > 0;
    box.setAttribute("aria-expanded", isOpen);
    box.append(element("span", "toggle", isOpen ? "−" : `+${kept(node).length}`));
  }
  return box;
}

function edge(item) {
  const [fromX, fromY] = [item.above.x + BOX.width, item.above.y + BOX.height / 2];
  const [bendX, toY] = [item.x - BOX.gapX / 2 + 4, item.y + item.height / 2];
  const line = document.createElementNS("http://www.w3.org/2000/svg", "path");
  const turn = toY - fromY < 8 ? `V${toY}` : `V${toY - 8} q0 8 8 8`;
  line.setAttribute("d", `M${fromX} ${fromY} H${bendX} ${turn} H${item.x}`);
  line.classList.toggle("unsure", !item.hidden && item.confidence !== "certain");
  return line;
}

function draw() {
  rows = [];
  const height = layOut(origin, 0, 0);
  const lines = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  lines.setAttribute("aria-hidden", "true");
  graph.replaceChildren(lines);
  for (const item of rows) {
    item.box = item.hidden ? element("div", "node more", `${item.hidden} more…`) : nodeBox(item);
    Object.assign(item.box.style, { left: `${item.x}px`, top: `${item.y}px`, width: `${BOX.width}px`, height: `${item.height}px` });
    item.box.setAttribute("role", "treeitem");
    item.box.setAttribute("aria-level", item.depth + 1);
    item.box.addEventListener("click", (event) => {
      if (item.hidden || event.target.className === "toggle") activate(item);
      else select(item, true);
    });
    item.line = item.above === origin ? null : lines.appendChild(edge(item));
    graph.append(item.box);
  }
  const width = rows.reduce((widest, item) => Math.max(widest, item.x), 0) + BOX.width + BOX.gapX;
  Object.assign(graph.style, { width: `${width}px`, height: `${height}px` });
  byId("tally").textContent = `${rows.filter((item) => !item.hidden).length} of ${nodes.length} symbols shown`;
  select(rows.includes(selected) ? selected : rows.find((item) => item.level === "error") ?? rows[0], false);
}

// Selection and the details of the selected symbol.

function select(item, focus) {
  selected = item;
  const way = item ? wayDown(item) : [];
  for (const row of rows) {
    row.box.tabIndex = row === item ? 0 : -1;
    row.box.setAttribute("aria-selected", row === item);
    row.line?.classList.toggle("chosen", way.includes(row));
  }
  if (!item) byId("details").replaceChildren(element("p", "quiet", "No symbol fits the filters."));
  else if (!item.hidden) byId("details").replaceChildren(...details(item).flat(2).filter(Boolean));
  if (focus) item.box.focus();
}

function activate(item) {
  selected = item.hidden ? openMore(item.above) : item;
  if (!item.hidden) toggle(item);
  draw();
  selected.box.focus();
}

function reveal(node) {
  if (!node.kept) {
    byId("filters").reset();
    applyFilters();
  }
  for (const step of wayDown(node)) step.open = true;
  selected = node;
  draw();
  node.box.focus();
}

function linkTo(node) {
  const link = element("button", "link", node.name);
  link.dataset.node = nodes.indexOf(node);
  return link;
}

function details(node) {
  const list = (title, items) => items?.length > 0
    && [element("h4", "", title), element("ul", "", ...items.map((item) => element("li", "", item)))];
  const coded = (texts) => texts?.map((text) => element("code", "", text));
  return [
    element("h3", "", node.name),
    element("code", "quiet", node.place),
    element("p", "", node.summary, node.confidence !== "certain" && ` (${node.confidence})`),
    node.diff?.map((row) => element("pre", row[0] === "-" ? "old" : "new", row)),
    node.source && element("pre", "", node.source),
    findingsOf(node).map((one) => [
      element("p", "", element("span", `chip ${one.level}`, one.level), ` ${one.message}`),
      one.source && one.source !== node.source && element("pre", "", one.source),
    ]),
    node.check && [element("h4", "", "What to test"), element("p", "", node.check)],
    list("Entry points", node.entries),
    list("The way to the change", wayDown(node.above).map(linkTo)),
    list("Reached by the patch's tests", coded(node.patchTests)),
    list("Reached by existing tests", coded(node.tests)),
    node.tests && testsOf(node).length === 0 && element("p", "quiet", "No test found."),
  ];
}

// The keys of a tree view.

const KEYS = {
  ArrowDown: () => rows[rows.indexOf(selected) + 1],
  ArrowUp: () => rows[rows.indexOf(selected) - 1],
  Home: () => rows[0],
  End: () => rows.at(-1),
  ArrowLeft: () => (selected.above === origin ? null : selected.above),
  ArrowRight: () => opened(selected)[0] ?? activate(selected),
  Enter: () => activate(selected),
  " ": () => activate(selected),
};

graph.addEventListener("keydown", (event) => {
  if (!Object.hasOwn(KEYS, event.key) || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const next = KEYS[event.key]();
  if (next) select(next, true);
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === byId("search")) return;
  event.preventDefault();
  byId("search").focus();
});
document.addEventListener("click", (event) => {
  if (event.target.dataset.node) reveal(nodes[event.target.dataset.node]);
});
byId("filters").addEventListener("input", applyFilters);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("expand").addEventListener("click", () => {
  for (const node of nodes) node.open = true;
  draw();
});
byId("collapse").addEventListener("click", () => {
  for (const node of nodes) node.open &&= node.above === origin;
  draw();
});
applyFilters();
