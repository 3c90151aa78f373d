// Finds a player, and shows their standing and neighbours in a drawer.

import { explain, get, scope } from "./api.js";
import { mayBeBanned } from "./bans.js";
import { byId, facts, fill, h, redraw } from "./dom.js";
import { entryTable, playerName, scoreText } from "./entries.js";
import { digits, moment } from "./format.js";
import { banButton, removeButton, unbanButton } from "./moderation.js";
import { periodName } from "./periods.js";
import { repeat, slot } from "./repeat.js";
import { follow, go } from "./route.js";

const [search, input, drawer] = ["search", "player-id", "player"].map(byId);

const dismiss = () => go({ player: undefined });

search.addEventListener("submit", (event) => {
  event.preventDefault();
  go({ player: input.value });
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input") || drawer.open) return;
  event.preventDefault();
  input.select();
  input.focus();
});
drawer.addEventListener("cancel", dismiss);
drawer.addEventListener("click", (event) => event.target === drawer && dismiss());

// offerPlayers opens the drawer whenever the address names a player.
export function offerPlayers(view) {
  const nextPlayer = slot(view.signal);
  search.hidden = false;
  view.signal.addEventListener("abort", () => {
    search.hidden = true;
    drawer.close();
  });
  follow(view.signal, ["player"], ({ player }) => {
    const signal = nextPlayer();
    if (!player) return drawer.close();
    const close = h("button.step", { "aria-label": "Close", onclick: dismiss }, "×");
    fill(drawer, h("div.sheet", {},
      h("header", {}, h("div", {},
        h("p.note", {}, `${view.board.name} · ${periodName(view.period)}`),
        h("h2", { id: "player-name" }, playerName(player))), close),
      profile({ ...view, signal }, player)));
    drawer.showModal();
    close.focus();
  });
}

function profile(view, player) {
  const { board, period } = view;
  const path = ["boards", board.name, "players", player];
  const [standing, metadata, actions] = [h("div"), h("div.optional"), h("footer.optional")];
  const table = entryTable(board, "neighbours", { marked: player });
  const neighbours = h("div", { hidden: true }, h("h3", {}, "Neighbours"), table.element);
  const offer = (choices) => redraw(actions, choices, ({ ban, unban, remove }) => view.admin && [
    remove && removeButton(board, player), unban && unbanButton(board, player), ban && banButton(board, player)]);

  function showNothing(message, choices) {
    redraw(standing, message, () => h("p.blank", {}, message));
    redraw(metadata, [], () => []);
    neighbours.hidden = true;
    offer(choices);
  }

  async function showEntry(stop) {
    const entry = await get(path, scope(period), stop);
    const around = await get([...path, "around"], { ...scope(period), before: 4, after: 4 }, stop);
    redraw(standing, entry, () => figures(board, entry));
    redraw(metadata, [entry.metadata], ([value]) => value !== undefined &&
      [h("h3", {}, "Metadata"), h("pre.metadata", {}, JSON.stringify(value, null, 2))]);
    table.show(around.entries);
    neighbours.hidden = false;
    offer({ ban: true, remove: period.state !== "settled" });
  }

  async function showAbsence(stop) {
    const banned = await mayBeBanned(board, player, stop);
    const absent = "No entry in this period. An id must match exactly, capitals and spaces included.";
    showNothing(banned === "yes" ? "This player is banned from the board." : absent,
      { ban: banned !== "yes", unban: banned !== "no" });
  }

  repeat(view.signal, 2000, async (stop) => {
    try {
      await showEntry(stop);
    } catch (error) {
      if (stop.aborted) return;
      if (error.code === "player_not_found") await showAbsence(stop);
      // The page's own notice lies behind the drawer.
      else showNothing(explain(error), {});
    }
  });
  return [standing, neighbours, metadata, actions];
}

function figures(board, entry) {
  return facts("figures", [
    ["Global rank", digits(entry.rank), `of ${digits(entry.total)} · top ${digits(entry.top_percent)}%`],
    ...(board.regions.length > 1 ?
      [[`Rank in ${entry.region}`, digits(entry.region_rank), `of ${digits(entry.region_total)}`]] : []),
    ["Score", scoreText(entry), `reached ${moment(entry.achieved_at, board)}`],
  ]);
}
