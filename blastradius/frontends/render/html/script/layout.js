// Places boxes in columns, each to the right of all that it uses. It knows nothing of the page but their sizes.

const GAP = { x: 56, y: 8 };
const LANE_HEIGHT = 2;

// Each node's column. A link that closes a cycle does not count.
function columnsOf(drawn, below) {
  const columns = new Map();
  const visit = (node) => {
    if (!columns.has(node)) {
      columns.set(node, -1);
      columns.set(
        node,
        below(node).reduce((most, used) => Math.max(most, visit(used) + 1), 0),
      );
    }
    return columns.get(node);
  };
  // From the far end, so that it is the link back to a change that is left out of a cycle.
  for (const node of [...drawn].sort((a, b) => Boolean(a.changed) - Boolean(b.changed))) visit(node);
  return columns;
}

// A link that skips columns gets a lane in each, so that it passes no box. The links from one node share theirs.
function stopsOf(from, to) {
  const stops = [from];
  for (let last = from; last.column + 1 < to.column; last = last.lane) {
    if (!last.lane) {
      last.lane = { column: last.column + 1, width: 0, height: LANE_HEIGHT, next: [] };
      last.next.push(last.lane);
    }
    stops.push(last.lane);
  }
  if (from.column < to.column) stops.at(-1).next.push(to);
  return [...stops, to];
}

// Depth first, each as level with the one before it as its column allows, so that a way up reads as one row.
function stack(slots) {
  const bottoms = [];
  const put = (slot, middle) => {
    if (slot.y !== undefined) return;
    slot.y = Math.max(bottoms[slot.column] ?? 0, middle - slot.height / 2);
    bottoms[slot.column] = slot.y + slot.height + GAP.y;
    for (const next of slot.next) put(next, slot.y + slot.height / 2);
  };
  for (const slot of slots.filter((one) => one.column === 0)) {
    const first = slot.next.find((next) => next.y === undefined);
    put(slot, first ? (bottoms[1] ?? 0) + first.height / 2 : 0);
  }
  return Math.max(0, ...bottoms);
}

// `sizes` maps each node to its box's size. A slot is where a node goes; a route, the slots that a link passes.
function layOut(sizes, links) {
  const below = new Map([...sizes.keys()].map((node) => [node, []]));
  for (const link of links) below.get(link.user).push(link.used);
  const columns = columnsOf(sizes.keys(), (node) => below.get(node));
  const slots = new Map(
    [...sizes].map(([node, size]) => [node, { ...size, column: columns.get(node), next: [] }]),
  );
  const routes = new Map(links.map((link) => [link, stopsOf(slots.get(link.used), slots.get(link.user))]));
  const height = stack([...slots.values()]);
  const widths = [];
  for (const slot of slots.values()) widths[slot.column] = Math.max(widths[slot.column] ?? 0, slot.width);
  const lefts = [0];
  for (const width of widths) lefts.push(lefts.at(-1) + width + GAP.x);
  for (const slot of new Set([...slots.values(), ...[...routes.values()].flat()])) {
    Object.assign(slot, { x: lefts[slot.column], width: widths[slot.column] });
  }
  return { slots, routes, width: lefts.at(-1), height };
}
