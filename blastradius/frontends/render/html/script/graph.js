// Draws the graph, and marks the selection in it.

const SVG = "http://www.w3.org/2000/svg";

// What is on the canvas: each node's button and slot, and each link's line.
let drawing = { buttons: new Map(), slots: new Map(), lines: new Map() };

function foldButton(label, title, action) {
  return Object.assign(button("", label, action), { title, tabIndex: -1 });
}

function boxOf(node, drawn) {
  const isGrave = node.level && node.level !== "note";
  const tone = isGrave ? node.level : node.changed ? "changed" : node.isEntry ? "entry" : "";
  const place = !node.isEntry && !isFileOf(node, node.place) && node.place.split("/").slice(-2).join("/");
  const label = [code(node.name, "name"), place && element("span", "place", place), marks(node)];
  const users = usersOf(node);
  const hidden = users.filter((user) => !drawn.has(user)).length;
  const canFold = hidden < users.length && !view.shut.includes(node.id);
  const folds = present([
    hidden > 0 && foldButton(`+${hidden}`, "Unfold what uses it", () => unfold(node)),
    canFold && foldButton("−", "Fold what uses it", () => fold(node)),
  ]);
  const main = button(`node ${tone}`, label, () => select(node));
  return element("div", "box", main, folds.length > 0 && element("div", "folds", folds));
}

function lineOf(link, stops) {
  const middle = (slot) => slot.y + slot.height / 2;
  let path = `M${stops[0].x + stops[0].width} ${middle(stops[0])}`;
  for (const [number, to] of stops.slice(1).entries()) {
    const from = stops[number];
    path += `H${from.x + from.width} c${GAP.x * 0.7} 0 ${to.x - from.x - from.width - GAP.x * 0.5} ${middle(to) - middle(from)}`;
    path += ` ${to.x - from.x - from.width} ${middle(to) - middle(from)}`;
  }
  const line = document.createElementNS(SVG, "path");
  line.setAttribute("d", path);
  line.classList.toggle("unsure", link.confidence !== "certain");
  return line;
}

const pixels = (sizes) =>
  Object.fromEntries(Object.entries(sizes).map(([name, size]) => [name, `${size}px`]));

// Boxes take the size of their text, so that no name is cut: they are measured first, all at once.
function drawGraph(drawn) {
  const boxes = new Map([...drawn].map((node) => [node, boxOf(node, drawn)]));
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("aria-hidden", "true");
  byId("graph").replaceChildren(svg, element("div", "", [...boxes.values()]));
  const sizes = new Map(
    [...boxes].map(([node, box]) => [node, { width: box.offsetWidth + 1, height: box.offsetHeight }]),
  );
  const links = [...drawn]
    .flatMap((node) => node.users)
    .filter((link) => isDrawable(link) && drawn.has(link.user));
  const { slots, routes, width, height } = layOut(sizes, links);
  for (const [node, slot] of slots) {
    Object.assign(
      boxes.get(node).style,
      pixels({ left: slot.x, top: slot.y, width: slot.width, height: slot.height }),
    );
  }
  Object.assign(byId("graph").style, pixels({ width, height }));
  const lines = new Map(links.map((link) => [link, svg.appendChild(lineOf(link, routes.get(link)))]));
  drawing = { slots, lines, buttons: new Map([...boxes].map(([node, box]) => [node, box.firstChild])) };
  byId("tally").textContent = `${drawn.size.toLocaleString("en")} of ${counted(nodes.length, "node")}`;
}

// `inView` is the box that Tab comes to, also while none is selected.
function markSelection(selected, inView) {
  for (const [node, main] of drawing.buttons) {
    main.tabIndex = node === inView ? 0 : -1;
    main.setAttribute("aria-current", node === selected);
  }
  const way = new Set(wayDown(selected));
  for (const [link, line] of drawing.lines) {
    const isOnWay = way.has(link.user) && link.user.toward === link.used;
    line.classList.toggle("chosen", isOnWay || link.user === selected || link.used === selected);
  }
  drawing.buttons.get(inView)?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

function select(node, changes = {}, options = {}) {
  go({ about: currentTopic().key, node: node.id, list: "", ...changes }, options);
  drawing.buttons.get(node).focus();
}
