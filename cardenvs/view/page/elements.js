// Making elements. Strings are always appended as text, never as markup.
const byId = (id) => document.getElementById(id);
const isPressed = (id) => byId(id).getAttribute("aria-pressed") === "true";
const press = (id, pressed) => byId(id).setAttribute("aria-pressed", pressed);

// `kind` is a tag and its classes, such as "span.dim". False or empty children are left out.
function element(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const made = document.createElement(tag || "div");
  made.className = classes.join(" ").trim();
  made.append(...children.filter(Boolean));
  return made;
}

function withAttributes(made, attributes) {
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

function styled(made, properties) {
  for (const [name, value] of Object.entries(properties)) made.style.setProperty(name, value);
  return made;
}

// One line, cut short if it must be, with the whole of it on hovering.
const clipped = (kind, words) =>
  withAttributes(element(`${kind}.clipped`, ...suited(words)), { title: words });

// With the red suits in red. U+FE0E keeps phones from drawing a suit as an emoji.
function suited(words) {
  const parts = words.replace(/[♣♦♥♠]/g, "$&\uFE0E").split(/([♦♥]\uFE0E)/);
  return parts.map((part, place) => (place % 2 ? element("span.suit", part) : part));
}
