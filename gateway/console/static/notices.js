// Says what is failing and what has just been done.

import { byId, fill, h, redraw } from "./dom.js";

const failures = new Map();

// report sets the failure of one source, or clears it when message is undefined.
export function report(source, message) {
  if (message === undefined) failures.delete(source);
  else failures.set(source, message);
  redraw(byId("trouble"), [...new Set(failures.values())].slice(0, 1), (messages) =>
    messages.map((text) => h("p", {}, h("strong", {}, "Not up to date. "), text)));
}

export function toast(...text) {
  const notice = h("p", {}, text);
  fill(byId("toast"), notice);
  setTimeout(() => notice.remove(), 5000);
}
