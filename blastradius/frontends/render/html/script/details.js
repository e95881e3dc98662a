// What there is to read about a topic or a node.

const ROWS_AT_FIRST = 8;

const headed = (title, ...content) => present(content).length > 0 && [element("h3", "", title), content];
const columns = (kind, main, side) =>
  element("div", `columns ${kind}`, element("div", "", main), element("div", "", side));
const rowsOf = (key, items, row) => items.length > 0 && firstRows(key, items, ROWS_AT_FIRST, row);
const table = (rows) =>
  element(
    "dl",
    "",
    rows.map(([label, text]) => [element("dt", "", label), element("dd", "", prose(text))]),
  );

// A node that is drawn is selected where it is. Any other becomes the topic.
function linkToNode(node, label = node.name) {
  const topic = topicsByKey.get(`symbol:${node.id}`);
  const follow = () =>
    drawing.slots.has(node) ? go({ about: currentTopic().key, node: node.id }) : turnTo(topic);
  return linkToTopic(topic, "", code(label), follow);
}

const nodeAndPlace = (node, place) =>
  isFileOf(node, place) ? linkToNode(node, place) : [linkToNode(node), " ", code(place, "quiet")];

function diffOf(node) {
  const line = (row) => {
    const hunk = row.match(/^@@ -(\d+) \+(\d+) @@$/);
    if (hunk)
      return element("div", "quiet", hunk[2] === "0" ? `line ${hunk[1]} of the base` : `line ${hunk[2]}`);
    if (row.startsWith("\\")) return element("div", "quiet", `…${row.slice(1)}`);
    return element("div", { "-": "removed", "+": "added" }[row[0]], row);
  };
  return node.diff?.length > 0 && element("pre", "diff", node.diff.map(line));
}

function sourceOf(place) {
  const line = ([before, marked, after]) =>
    element("div", "", before, marked && element("mark", "", marked), after);
  return place.source.length > 0 && element("pre", place.level, place.source.map(line));
}

const asidesOf = (place) => place.asides.map((aside) => [" ", chip(aside)]);

function faultDetails(topic) {
  const { cause, places } = topic;
  const placeRow = (place) => [
    element("p", "", nodeAndPlace(place.node, place.place), asidesOf(place)),
    place.ownWords && element("p", "", prose(place.ownWords)),
    sourceOf(place),
  ];
  const said =
    cause && element("p", "", nodeAndPlace(cause, cause.place), cause.summary && ` ${cause.summary}`);
  return [
    element("h2", "", chip(topic.level, topic.level), " ", prose(topic.title)),
    element("p", "quiet", topic.aside),
    columns(
      "even",
      [
        headed("Where", rowsOf(topic.key, places, placeRow)),
        headed("Fix", topic.remedy && element("p", "", prose(topic.remedy))),
      ],
      cause && (cause.changed || !topic.nodes.includes(cause)) && headed("Cause", said, diffOf(cause)),
    ),
  ];
}

function testsOf({ tests }) {
  const row = (id, number) => {
    const end = Math.max(id.lastIndexOf("::"), 0);
    const [holder, name] = [id.slice(0, end), id.slice(end && end + 2)];
    const isInPatch = number < tests.inPatch;
    return element(
      "li",
      "test",
      element("div", "", code(name), isInPatch && [" ", chip("in the patch", "good")]),
      code(holder, "quiet"),
    );
  };
  const why = tests.doubt || "the search did not follow every way to it";
  const said = {
    found: [
      element("ul", "", tests.names.map(row)),
      tests.unnamed > 0 && element("p", "quiet", `and ${tests.unnamed} more`),
    ],
    none: element("p", "", "No test found, and every way to it was followed."),
    unknown: element("p", "", "Not searched to the end, so some may reach it: ", prose(why), "."),
  };
  return headed(tests.state === "found" ? `Reached by ${tests.tally}` : "Tests", said[tests.state]);
}

const doubtOf = (link) => link.confidence !== "certain" && [" ", chip(link.confidence)];

function useOf(link) {
  return [
    element(
      "p",
      "",
      `${link.relation} `,
      linkToNode(link.used),
      doubtOf(link),
      " ",
      code(link.place, "quiet"),
    ),
    link.source && element("pre", "", element("div", "", link.source)),
  ];
}

function nodeDetails(node) {
  const findingRow = (place) => [
    element("p", "", chip(place.level, place.level), " ", prose(place.message)),
    element(
      "p",
      "",
      code(place.place, "quiet"),
      asidesOf(place),
      " ",
      linkToTopic(place.topic, "", place.pattern),
    ),
    sourceOf(place),
  ];
  const userRow = (link) => [linkToNode(link.user), doubtOf(link), " ", marks(link.user)];
  const way = wayDown(node).slice(1);
  const summary = element("span", "", prose(node.summary ?? node.changed ?? ""));
  const uses = node.uses
    .filter(isDrawable)
    .sort((a, b) => (b.used === node.toward) - (a.used === node.toward));
  const used = headed("What it uses", rowsOf(`uses:${node.id}`, uses, useOf));
  return [
    element("h2", "", code(node.name)),
    element("p", "", separated([code(node.place, "quiet"), node.kind && chip(node.kind), summary], " ")),
    columns(
      "",
      [
        headed("Findings", rowsOf(`findings:${node.id}`, node.places, findingRow)),
        node.target && headed(`What to test · target ${node.target.rank}`, table(node.target.rows)),
        node.changed ? headed("Diff", diffOf(node)) : used,
      ],
      [
        node.tests && testsOf(node),
        headed(
          "The way to the change",
          way.length > 0 &&
            element(
              "p",
              "",
              separated(
                way.map((step) => linkToNode(step)),
                " → ",
              ),
            ),
        ),
        headed(
          node.isPackage ? "What it reaches" : "Used by",
          rowsOf(`users:${node.id}`, node.users.filter(isDrawable), userRow),
        ),
        node.changed && used,
      ],
    ),
  ];
}

function drawDetails(topic, selected) {
  const plainDetails = () => [element("h2", "", topic.title), table(topic.rows)];
  const parts = selected ? nodeDetails(selected) : topic.places ? faultDetails(topic) : plainDetails();
  const hadFocus = byId("details").contains(document.activeElement);
  byId("details").replaceChildren(...present(parts));
  if (hadFocus) byId("details").focus();
}
