// Builds the page. Strings only ever become text nodes, never markup.

export const byId = (id) => document.getElementById(id);

// h makes an element from "tag.class.class". In attributes, "on…" adds a
// listener, "--…" sets a CSS variable, and false or undefined sets nothing.
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value === undefined) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  fill(element, ...children);
  return element;
}

// fill replaces an element's children, leaving out false and undefined.
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child !== false && child !== undefined));
}

const drawn = new WeakMap();

// redraw fills an element only when its data has changed, so that polling
// disturbs neither focus, a selection nor an open menu. It reports whether it did.
export function redraw(element, data, draw) {
  const version = JSON.stringify(data);
  if (drawn.get(element) === version) return false;
  drawn.set(element, version);
  fill(element, draw(data));
  return true;
}

export function card(name, title, aside, ...body) {
  return h(`section.card.${name}`, {}, h("header", {}, h("h2", {}, title), aside), body);
}

// facts lists [label, value, note] rows. A long value gets smaller type.
export function facts(name, rows) {
  return h(`dl.${name}`, {}, rows.map(([label, value, note]) =>
    h("div", {}, h("dt", {}, label), h("dd", { "--length": String(value).length }, value),
      note && h("dd.note", {}, note))));
}

export const meter = (fraction, hue) => h("span.meter", { "--fraction": fraction, "--hue": hue });
