// The buttons that ban, unban and remove a player, each behind a confirmation.

import { change, explain } from "./api.js";
import { byId, fill, h } from "./dom.js";
import { playerName } from "./entries.js";
import { toast } from "./notices.js";
import { refresh } from "./repeat.js";

const dialog = byId("confirm");

// A question must not outlive the view, or the key, that it was asked about.
for (const event of ["hashchange", "unauthorized"]) window.addEventListener(event, () => dialog.close());

export const banButton = (board, player) => action(player, {
  verb: "Ban", done: "Banned", style: "danger", method: "PUT", path: ["boards", board.name, "bans", player],
  effect: `They are hidden from ${board.name} and their scores are refused. Lifting the ban restores their entries.`,
});

export const unbanButton = (board, player) => action(player, {
  verb: "Unban", done: "Unbanned", style: "primary", method: "DELETE", path: ["boards", board.name, "bans", player],
  effect: `Their entries return to ${board.name}, and they may send scores again.`,
});

export const removeButton = (board, player) => action(player, {
  verb: "Remove", done: "Removed", style: "danger", method: "DELETE", path: ["boards", board.name, "players", player],
  effect: `Their entries in every open period of ${board.name} are deleted for good. They may send scores again.`,
});

function action(player, { verb, done, style, method, path, effect }) {
  function ask() {
    const failure = h("p.error", { role: "alert" });
    const confirm = h(`button.${style}`, { id: "confirm-yes", onclick: carryOut }, verb);

    async function carryOut() {
      confirm.disabled = true;
      try {
        await change(method, path);
        dialog.close();
        toast(`${done} `, playerName(player));
        refresh();
      } catch (error) {
        fill(failure, explain(error));
        confirm.disabled = false;
      }
    }

    fill(dialog,
      h("h2", { id: "confirm-title" }, `${verb} `, playerName(player), "?"),
      h("p.note", { id: "confirm-text" }, effect),
      failure,
      h("footer", {}, h("button", { autofocus: true, onclick: () => dialog.close() }, "Cancel"), confirm));
    dialog.showModal();
  }

  return h("button", { "data-action": verb.toLowerCase(), "aria-label": `${verb} ${player}`, onclick: ask }, verb);
}
