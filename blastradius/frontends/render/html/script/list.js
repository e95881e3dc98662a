// The list of topics, and its filters.

const MATCHES_AT_FIRST = 10;

const wordsOfPlace = (place) => [
  `${place.place}:${place.column}`,
  place.asides,
  place.message,
  place.pattern,
];

function wordsOf(topic) {
  const node = topic.node;
  const words = node
    ? [
        node.id,
        node.place,
        node.kind,
        node.tests?.names,
        node.uses.map((use) => use.place),
        node.places.map(wordsOfPlace),
      ]
    : [
        topic.title,
        topic.rows,
        topic.cause?.id,
        topic.nodes.map((one) => !topic.isWhole && one.id),
        topic.places?.map(wordsOfPlace),
      ];
  return present(words).join(" ").toLowerCase();
}

const typedWords = (q) =>
  q
    .toLowerCase()
    .split(/[\s`]+/)
    .filter(Boolean);

function isShown(topic, show) {
  if (!show) return true;
  if (!LEVELS.includes(show)) return topic.node?.tests?.state === show;
  const level = topic.level ?? topic.node?.level;
  return Boolean(level) && LEVELS.indexOf(level) <= LEVELS.indexOf(show);
}

function matchesAmong(some, { q, show } = view) {
  const words = typedWords(q);
  const hasWords = (topic) => words.every((word) => (topic.words ??= wordsOf(topic)).includes(word));
  return some.filter((topic) => isShown(topic, show) && hasWords(topic));
}

// The symbol of that very name, or else one with the words in its name, or else the first that fits at all.
function bestMatch(filters) {
  const [matches, typed] = [matchesAmong(topics, filters), typedWords(filters.q).join(" ")];
  const named = typed ? matches.filter((topic) => topic.node?.name.toLowerCase().includes(typed)) : [];
  return (
    named.find((topic) => topic.node.name.length === typed.length) ??
    named[0] ??
    matches.find((topic) => !topic.rows) ??
    matches[0]
  );
}

// Without a choice, the gravest error or warning, or else the first package that differs, target or note.
function currentTopic() {
  const leads = (topic) =>
    (topic.node?.isPackage && topic.node.users.some((link) => link.user.changed)) ||
    topic.key.startsWith("target:") ||
    (topic.level && topic.level !== "note");
  return (
    topicsByKey.get(view.about) ?? topics.find(leads) ?? topics.find((topic) => topic.level) ?? topics[0]
  );
}

function rowOf(topic) {
  const rank = topic.key.startsWith("target:") && `${topic.node.target.rank}. `;
  const title = topic.node ? [rank, code(topic.node.name)] : prose(topic.title);
  const aside = topic.node
    ? marks(topic.node)
    : element(
        "span",
        "marks",
        topic.level && [element("span", topic.level, topic.level), " · "],
        topic.aside,
      );
  const row = linkToTopic(topic, topic.rows || topic.node?.isEntry ? "topic brief" : "topic", [
    element("span", "title", title),
    aside,
  ]);
  row.dataset.key = topic.key;
  return row;
}

function drawList(current) {
  const isFiltered = Boolean(view.q || view.show);
  const parts = sections.map((section) => {
    const matches = matchesAmong(section.topics);
    const first = isFiltered ? MATCHES_AT_FIRST : section.first;
    const number = matches.reduce((sum, topic) => sum + (topic.places?.length ?? 1), 0);
    const heading = section.title && element("h3", "", `${section.title} · ${number.toLocaleString("en")}`);
    return matches.length > 0 && [heading, firstRows(section.title, matches, first, rowOf, current)];
  });
  const nothing = element("p", "quiet", "Nothing fits the filter.");
  byId("list").replaceChildren(...present(parts.some(Boolean) ? parts : [nothing]));
}

const listRows = () => [...byId("list").querySelectorAll(".topic")];
const rowFor = (topic) => listRows().find((row) => row.dataset.key === topic.key);

function markTopic(current) {
  const chosen = rowFor(current);
  for (const [number, row] of listRows().entries()) {
    row.tabIndex = (chosen ? row === chosen : number === 0) ? 0 : -1;
    row.setAttribute("aria-current", row === chosen);
  }
  chosen?.scrollIntoView({ block: "nearest" });
}
