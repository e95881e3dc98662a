// Which nodes are drawn: a topic's own, their ways to the changes and to entry points, and what was unfolded.

const ROOM = { topic: 12, whole: 36 };
const USERS_AT_FIRST = 4;
const USERS_AT_ONCE = 20;

const isDrawable = (edge) =>
  !CONFIDENCES.includes(view.links) ||
  CONFIDENCES.indexOf(edge.confidence) <= CONFIDENCES.indexOf(view.links);
const isFirm = (edge) => isDrawable(edge) && edge.confidence !== "possible";
const usersOf = (node, fits = isDrawable) => node.users.filter(fits).map((edge) => edge.user);
const usedBy = (node, fits = isDrawable) => node.uses.filter(fits).map((edge) => edge.used);

// The starts, then all that `next` leads to, nearest first. Each is mapped to the node that led to it.
function reach(starts, next) {
  const found = new Map(starts.map((node) => [node, null]));
  for (const node of found.keys()) {
    for (const other of next(node)) if (!found.has(other)) found.set(other, node);
  }
  return found;
}

function wayToEntry(start) {
  const above = reach([start], (node) => usersOf(node, isFirm));
  const way = [];
  for (let step = [...above.keys()].find((node) => node.isEntry); step; step = above.get(step))
    way.unshift(step);
  return way;
}

function firstNodes(topic) {
  const room = topic.isWhole ? ROOM.whole : ROOM.topic;
  const chosen = new Set();
  const offer = (way, most) => {
    if (chosen.size < most) for (const node of way) chosen.add(node);
  };
  for (const node of topic.nodes) offer(wayDown(node), nodes.length <= room ? room : room * 0.4);
  if (topic.cause) offer(wayDown(topic.cause), Infinity);
  const own = topic.nodes.filter((node) => chosen.has(node));
  for (const node of own) offer(wayToEntry(node), room * 0.8);
  for (const used of topic.node ? usedBy(topic.node, isFirm) : []) offer(wayDown(used), room * 0.8);
  const above = reach(own, (node) => usersOf(node, isFirm).slice(0, USERS_AT_FIRST));
  for (const node of above.keys()) offer([node], room);
  for (const user of topic.cause ? usersOf(topic.cause, isFirm).slice(0, USERS_AT_FIRST) : [])
    offer([user], room / 3);
  return chosen;
}

function unfoldedNodes(topic) {
  const first = [...firstNodes(topic)];
  if (view.unfolded === topic.key)
    return new Set(topic.isWhole ? [...first, ...nodes] : reach(first, usersOf).keys());
  const isFirst = new Set(first);
  const opened = (node) =>
    usersOf(node)
      .filter((user) => !isFirst.has(user))
      .slice(0, USERS_AT_ONCE * times(view.open, node.id));
  return new Set(reach(first, opened).keys());
}

// Folding hides what lies above a node, unless another way leads there too.
function nodesToDraw(topic, selected) {
  const wanted = unfoldedNodes(topic);
  const above = (node) => usersOf(node).filter((user) => wanted.has(user));
  const isShut = (node) => view.shut.includes(node.id);
  const covered = new Set(
    [...wanted].filter(isShut).flatMap((node) => [...reach([node], above).keys()].slice(1)),
  );
  const open = reach(
    [...wanted].filter((node) => !covered.has(node)),
    (node) => (isShut(node) ? [] : above(node)),
  );
  const kept = [...wanted].filter((node) => open.has(node));
  return new Set(selected && !open.has(selected) ? [...kept, ...wayDown(selected)] : kept);
}

const without = (list, node) => list.filter((id) => id !== node.id);

function unfold(node) {
  const before = unfoldedNodes(currentTopic());
  const reopens = view.shut.includes(node.id) && usersOf(node).some((user) => before.has(user));
  select(node, { shut: without(view.shut, node), open: reopens ? view.open : [...view.open, node.id] });
}

const fold = (node) => select(node, { shut: [...without(view.shut, node), node.id] });
