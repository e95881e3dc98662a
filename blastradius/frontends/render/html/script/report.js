// The report's data, with its ids turned into links between objects.

const LEVELS = ["error", "warning", "note"];
const CONFIDENCES = ["certain", "likely", "possible"];

const { nodes, edges, sections } = JSON.parse(byId("data").textContent);
const nodesById = new Map(nodes.map((node) => [node.id, node]));
const topics = sections.flatMap((section) => section.topics);
const topicsByKey = new Map(topics.map((topic) => [topic.key, topic]));

for (const node of nodes) {
  Object.assign(node, { toward: nodesById.get(node.toward), uses: [], users: [], places: [] });
}
for (const edge of edges) {
  Object.assign(edge, { user: nodesById.get(edge.user), used: nodesById.get(edge.used) });
  edge.user.uses.push(edge);
  edge.used.users.push(edge);
}
for (const topic of topics) {
  topic.nodes = (topic.nodes ?? [topic.node]).map((id) => nodesById.get(id));
  Object.assign(topic, { node: nodesById.get(topic.node), cause: nodesById.get(topic.cause) });
  for (const place of topic.places ?? []) {
    Object.assign(place, { topic, node: nodesById.get(place.node) });
    place.node.places.push(place);
  }
}
for (const node of nodes) {
  node.level = LEVELS.find((level) => node.places.some((place) => place.level === level));
}

// The node, then each step toward the change that reaches it.
function wayDown(node) {
  const way = new Set();
  for (let step = node; step && !way.has(step); step = step.toward) way.add(step);
  return [...way];
}

// Whether the node is the file of this place, which then says its name too.
const isFileOf = (node, place) => place.replace(/:\d+$/, "") === node.name;

// What a box or a row says of a node in a few words.
function marks(node) {
  const said = [
    node.level && element("span", node.level, node.level),
    node.changed && element("span", "changed", node.changed),
    node.kind && element("span", node.isEntry ? "entry" : "", node.kind),
    node.tests && element("span", node.tests.state === "found" ? "good" : "", node.tests.tally),
  ];
  return element("span", "marks", separated(said, " · "));
}
