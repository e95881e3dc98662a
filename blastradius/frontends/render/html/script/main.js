// Keeps the page in step with the view, and the view with the controls.

const lastInputs = new Map();

// So that focus and scroll positions survive in the parts that a step does not concern.
function whenChanged(part, inputs, update) {
  const written = JSON.stringify(inputs);
  if (lastInputs.get(part) !== written) update();
  lastInputs.set(part, written);
}

function showView() {
  const topic = currentTopic();
  const selected = nodesById.get(view.node) ?? topic.node;
  const drawn = nodesToDraw(topic, selected);
  document.body.className = view.list || !view.about ? "listing" : "reading";
  for (const [id, value] of Object.entries({ search: view.q, show: view.show, links: view.links }))
    byId(id).value = value;
  byId("explorer").hidden = drawn.size === 0;
  byId("explorer").classList.toggle("large", Boolean(topic.isWhole));

  whenChanged("list", [view.q, view.show, view.more], () => drawList(topic));
  if (!rowFor(topic) && matchesAmong([topic]).length > 0) drawList(topic);
  markTopic(topic);

  // Boxes cannot be measured while a phone shows the list.
  const canMeasure = byId("canvas").offsetWidth > 0;
  whenChanged("topic", topic.key, () => byId("canvas").scrollTo(0, 0));
  whenChanged("graph", [[...drawn].map((node) => node.id), view.links, view.shut, canMeasure], () =>
    drawGraph(drawn),
  );
  markSelection(selected, selected ?? [...topic.nodes, ...drawn].find((node) => drawn.has(node)));

  whenChanged("details", [topic.key, selected?.id, view.links, view.more], () =>
    drawDetails(topic, selected),
  );
  whenChanged("subject", [topic.key, selected?.id], () => byId("details").scrollTo(0, 0));
}

// The best match becomes the topic, and stays so when the filter is cleared. One word is one step of the history.
function filter() {
  const [q, show] = [byId("search").value, byId("show").value];
  const match = (q.trim() || (show && show !== view.show)) && bestMatch({ q, show });
  const turn = match && match !== currentTopic() ? { about: match.key, node: "" } : {};
  go({ q, show, list: "1", ...turn }, { isSmallStep: Boolean(view.q && q) && show === view.show });
}

byId("filters").addEventListener("input", filter);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("links").addEventListener("input", () => go({ links: byId("links").value }));
byId("unfold").addEventListener("click", () => go({ unfolded: currentTopic().key, shut: [] }));
byId("reset").addEventListener("click", () => go({ node: "", links: "", unfolded: "", open: [], shut: [] }));
byId("back").addEventListener("click", () => go({ list: "1" }));
matchMedia("(max-width: 760px)").addEventListener("change", showView);
addEventListener("popstate", () => {
  view = viewInAddress();
  showView();
});

byId("plain").remove();
byId("page").hidden = false;
showView();
