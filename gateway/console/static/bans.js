// The list of a board's banned players.

import { get } from "./api.js";
import { card, h, redraw } from "./dom.js";
import { playerLink } from "./entries.js";
import { unbanButton } from "./moderation.js";
import { repeat } from "./repeat.js";

const limit = 1000;

const firstBans = (board, signal) => get(["boards", board.name, "bans"], { limit }, signal);

// mayBeBanned answers "yes", "no", or "unknown" where the bans are too many to read at once.
export async function mayBeBanned(board, player, signal) {
  const page = await firstBans(board, signal);
  if (page.bans.some((ban) => ban.player === player)) return "yes";
  return page.next_cursor ? "unknown" : "no";
}

export function bansPanel({ signal, board, admin }) {
  const list = h("div.body");
  repeat(signal, 10000, async (stop) => {
    redraw(list, await firstBans(board, stop), ({ bans, next_cursor: more }) => [
      bans.length === 0 ? h("p.blank", {}, "Nobody is banned") :
        h("ul", {}, bans.map(({ player }) => h("li", {}, playerLink(player), admin && unbanButton(board, player)))),
      more && h("p.note", {}, "There are more. Search for a player to lift their ban."),
    ]);
  });
  return card("bans", "Banned players", undefined, list);
}
