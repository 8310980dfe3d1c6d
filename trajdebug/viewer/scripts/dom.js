// Building elements. Strings only ever become text nodes or attribute values, never markup.

// Control characters but tab and line breaks, and the marks that reorder text on screen.
const UNPRINTABLE = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

function spellOut(character) {
  const code = character.charCodeAt(0);
  return code > 255 ? `\\u${code.toString(16)}` : `\\x${code.toString(16).padStart(2, "0")}`;
}

/** Replace an element's content. Children may be nested in lists; null, false and "" are left out. */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child instanceof Node) element.append(child);
    else if (child || child === 0) element.append(String(child).replace(UNPRINTABLE, spellOut));
  }
  return element;
}

/** Make an element, as in `h("a.link.quiet", { onclick }, "text")`. The attributes are optional. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  if (classes.length) element.className = classes.join(" ").trim();
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function button(label, onclick, { kind = "", ...attributes } = {}) {
  return h(`button.${kind}`, { type: "button", onclick, ...attributes }, label);
}

/** Buttons of which one is pressed. `choices` lists [value, label, tooltip]. */
export function switcher(name, choices, chosen, choose) {
  const buttons = choices.map(([value, label, title]) =>
    button(label, () => choose(value), { title, "aria-pressed": String(value === chosen) }),
  );
  return h(".switcher", { role: "group", "aria-label": name }, buttons);
}

/** The first `limit` items, and a button that brings as many again. */
export function someOf(items, limit, render) {
  const rest = items.slice(limit);
  const showMore = () => more.replaceWith(...someOf(rest, limit * 2, render));
  const more = button(`Show ${figure(rest.length)} more`, showMore, { kind: "link.more" });
  return [...items.slice(0, limit).map(render), ...(rest.length ? [more] : [])];
}

export const figure = (number) => number.toLocaleString("en");
export const count = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
export const stepName = (step) => (step ? `step ${step}` : "the task");
export const placeOf = (quote) => (quote.field === "failure" ? "the failure" : stepName(quote.step));
export const clip = (text, limit) => (text.length > limit ? `${text.slice(0, limit - 1)}…` : text);

/** A sentence of ours, with what it puts between backticks set as code. */
export const withCode = (text) => text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? h("code", part) : part));

export function debounce(action, milliseconds) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds);
  };
}

/** Append to the list that a map holds under a key. */
export function addTo(map, key, item) {
  if (map.has(key)) map.get(key).push(item);
  else map.set(key, [item]);
}
