// Steps through a list a page at a time.

import { h, redraw } from "./dom.js";
import { digits } from "./format.js";

// pager calls turn with the offset of each page asked for. Tell it the list's
// length with setTotal; it steps back when its page no longer exists.
export function pager(label, size, turn) {
  let offset = 0;
  let total = 0;
  const range = h("span.note");
  const button = (text, name, step) => h("button.step", {
    "aria-label": `${name} ${label}`,
    onclick: (event) => event.currentTarget.ariaDisabled !== "true" && move(offset + step),
  }, text);
  const back = button("‹", "Previous", -size);
  const next = button("›", "Next", size);
  const element = h("span.pager", {}, range, back, next);

  function draw() {
    const last = Math.min(offset + size, total);
    redraw(range, total > size ? `${digits(offset + 1)}–${digits(last)} of ${digits(total)}` : "", String);
    // A button that was really disabled would drop the keyboard's focus.
    back.ariaDisabled = offset === 0;
    next.ariaDisabled = last === total;
    back.hidden = next.hidden = total <= size;
  }

  function move(to) {
    offset = to;
    draw();
    turn(offset);
  }

  function setTotal(length) {
    total = length;
    if (offset > 0 && offset >= total) move(Math.max(0, Math.ceil(total / size) - 1) * size);
    else draw();
  }

  draw();
  return { element, setTotal, move };
}
