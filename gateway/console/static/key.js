// Asks for an access key.

import { keepKey } from "./api.js";
import { h } from "./dom.js";

export function keyPrompt(refused, done) {
  const input = h("input", {
    id: "key", type: "password", required: true, autocomplete: "off", "aria-invalid": refused && "true",
    pattern: "[ -~]+", title: "A key is plain ASCII text.",
  });
  const onsubmit = (event) => {
    event.preventDefault();
    keepKey(input.value.trim());
    done();
  };
  return h("form.card.gate", { onsubmit },
    h("img", { src: "console/icon.svg", alt: "", width: 44, height: 44 }),
    h("h1", {}, "This gateway needs a key"),
    h("p.note", {}, "Any key shows the standings. An admin key also shows the cluster and lets you moderate."),
    h("label", { for: "key" }, "Access key"),
    input,
    refused && h("p.error", { role: "alert" }, "The gateway does not know that key."),
    h("button.primary", {}, "Open the console"),
    h("p.note", {}, "The key is kept in this tab only."));
}
