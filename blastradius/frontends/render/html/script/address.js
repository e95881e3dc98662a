// The state of the view, which lives in the address so that Back, reload and a pasted link restore it.

const FIRST_VIEW = {
  about: "", // the key of the topic
  node: "", // the selected box
  q: "", // the filter's words
  show: "", // the filter's choice
  links: "", // the weakest links that are drawn
  unfolded: "", // the topic whose graph is drawn whole
  list: "", // on a phone, whether the list is in front
  open: [], // a node, once for each batch of its users that was unfolded
  shut: [], // the nodes that were folded
  more: [], // a list, once for each batch of further rows
};

let view = viewInAddress();

function viewInAddress() {
  const written = new URLSearchParams(location.hash.slice(1));
  const read = ([key, first]) => [
    key,
    Array.isArray(first) ? written.getAll(key) : (written.get(key) ?? first),
  ];
  return Object.fromEntries(Object.entries(FIRST_VIEW).map(read));
}

function addressOf(state) {
  const pairs = Object.entries(state).flatMap(([key, values]) =>
    present([values]).map((value) => [key, value]),
  );
  return `#${new URLSearchParams(pairs)}`.replaceAll("%2F", "/").replaceAll("%3A", ":");
}

// A small step, such as a typed letter or an arrow key, replaces the last entry of the history.
function go(changes, { isSmallStep = false } = {}) {
  const before = addressOf(view);
  view = { ...view, ...changes };
  showView();
  if (addressOf(view) === before) return;
  history[isSmallStep ? "replaceState" : "pushState"](
    null,
    "",
    location.href.split("#")[0] + addressOf(view),
  );
}

const times = (list, key) => list.filter((one) => one === key).length;

const turnTo = (topic, options) => go({ about: topic.key, node: "", list: "" }, options);

function linkToTopic(topic, className, label, follow = () => turnTo(topic)) {
  const link = element("a", className, label);
  link.href = addressOf({ about: topic.key });
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    follow();
  });
  return link;
}

const MORE_ROWS = 50;

// The first rows of a long list, and a button for the next ones. A row that is `needed` is never held back.
function firstRows(key, items, first, row, needed) {
  const most = items.length === first + 1 ? items.length : first + MORE_ROWS * times(view.more, key);
  const shown = items.filter((item, number) => number < most || item === needed);
  const list = element(
    "ul",
    "",
    shown.map((item) => element("li", "", row(item))),
  );
  list.dataset.key = key;
  const showMore = () => {
    go({ more: [...view.more, key] }, { isSmallStep: true });
    const grown = [...document.querySelectorAll("ul")].find((one) => one.dataset.key === key);
    grown.children[most].querySelector("a")?.focus();
  };
  const rest = items.length - shown.length;
  return [list, rest > 0 && button("more", `${rest.toLocaleString("en")} more…`, showMore)];
}
