// Builds elements. Text from the repository enters the page only as text nodes, never as markup.

const byId = (id) => document.getElementById(id);

// Children may be nested lists, and what is false or empty is left out.
const present = (children) => children.flat(Infinity).filter(Boolean);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of present(children)) made.append(child);
  return made;
}

function button(className, label, action) {
  const made = element("button", className, label);
  made.type = "button";
  made.addEventListener("click", action);
  return made;
}

const chip = (text, tone = "") => element("span", `chip ${tone}`, text);

const separated = (items, separator) => present(items).map((item, number) => [number > 0 && separator, item]);

// A name or a path, which may wrap between its parts.
function code(text, className = "") {
  const parts = text.length > 24 ? text.match(text.includes("/") ? /[^/:]*[/:]*/g : /[^._]*[._]*/g) : [text];
  return element(
    "code",
    className,
    present(parts).map((part, number) => [number > 0 && element("wbr"), part]),
  );
}

// A sentence in which backticks quote code.
const prose = (text) =>
  text.split(/`([^`]+)`/).map((part, number) => (number % 2 ? code(part, "quoted") : part));

const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
