// The keyboard: arrows move through the list and the graph, and `/` goes to the filter.

function onKeys(target, actions) {
  target.addEventListener("keydown", (event) => {
    if (!Object.hasOwn(actions, event.key) || event.altKey || event.ctrlKey || event.metaKey) return;
    if (actions[event.key](event.target) !== false) event.preventDefault();
  });
}

const focusList = () => byId("list").querySelector(".topic[tabindex='0']")?.focus();
const focusTopic = () => (byId("graph").querySelector(".node[tabindex='0']") ?? byId("details")).focus();

function moveInList(row) {
  if (row?.dataset.key) go({ about: row.dataset.key, node: "", list: "1" }, { isSmallStep: true });
  row?.focus();
}

// Past the buttons for more rows too, which Enter then presses.
function stepInList(from, step) {
  const stops = [...byId("list").querySelectorAll(".topic, .more")];
  moveInList(stops[stops.indexOf(from) + step] ?? (step < 0 ? byId("search") : null));
}

function enterTopic(row) {
  if (!row.dataset.key) return false;
  turnTo(topicsByKey.get(row.dataset.key));
  focusTopic();
}

onKeys(byId("search"), { ArrowDown: focusList, Enter: focusList });
onKeys(byId("list"), {
  ArrowDown: (row) => stepInList(row, 1),
  ArrowUp: (row) => stepInList(row, -1),
  Home: () => moveInList(listRows()[0]),
  End: () => moveInList(listRows().at(-1)),
  ArrowRight: enterTopic,
  Enter: enterTopic,
});

const slotOf = (node) => drawing.slots.get(node);
const moveInGraph = (node) => void (node && select(node, {}, { isSmallStep: true }));
const inReadingOrder = () =>
  [...drawing.slots.keys()].sort((a, b) => slotOf(a).x - slotOf(b).x || slotOf(a).y - slotOf(b).y);
const stepInGraph = (node, step) => moveInGraph(inReadingOrder()[inReadingOrder().indexOf(node) + step]);
const hasFoldedUsers = (node) => usersOf(node).some((user) => !slotOf(user));

function nearestTo(node, others) {
  const distance = (other) => Math.abs(slotOf(other).y - slotOf(node).y);
  return others.filter(slotOf).sort((a, b) => distance(a) - distance(b))[0];
}

function stepToUser(node) {
  const user = nearestTo(node, usersOf(node));
  if (user) moveInGraph(user);
  else if (hasFoldedUsers(node)) unfold(node);
}

const GRAPH_KEYS = {
  ArrowDown: (node) => stepInGraph(node, 1),
  ArrowUp: (node) => stepInGraph(node, -1),
  Home: () => moveInGraph(inReadingOrder()[0]),
  End: () => moveInGraph(inReadingOrder().at(-1)),
  ArrowLeft: (node) => moveInGraph(nearestTo(node, usedBy(node))),
  ArrowRight: stepToUser,
  "+": (node) => hasFoldedUsers(node) && unfold(node),
  "-": (node) => usersOf(node).length > 0 && fold(node),
};
const nodeAt = (target) => [...drawing.buttons].find(([, main]) => main.parentElement.contains(target))[0];
onKeys(
  byId("graph"),
  Object.fromEntries(Object.entries(GRAPH_KEYS).map(([key, act]) => [key, (target) => act(nodeAt(target))])),
);

// On a phone the list may be behind the topic.
const toList = (focus) => (target) => {
  if (target === byId("search")) return false;
  go({ list: "1" }, { isSmallStep: true });
  focus();
};
onKeys(document, { "/": toList(() => byId("search").select()), Escape: toList(focusList) });
