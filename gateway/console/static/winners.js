// The winners of a settled period, with their payouts and rewards.

import { get } from "./api.js";
import { card, fill, h } from "./dom.js";
import { entryTable, playerName, rankBadge, scoreText } from "./entries.js";
import { count, digits, moment } from "./format.js";
import { pager } from "./pager.js";
import { repeat } from "./repeat.js";
import { link } from "./route.js";

const pageSize = 10;

const paid = (winners) => winners.some(({ payout }) => digits(payout) !== "0");

export function winnersPanel({ board, period }) {
  const { winners = [], webhook } = period;
  if (winners.length === 0) return undefined;
  const columns = [];
  if (paid(winners)) columns.push(["Payout", ({ payout }) => digits(payout)]);
  if (winners.some(({ reward }) => reward !== undefined)) {
    columns.push(["Reward", ({ reward }) => reward !== undefined && h("code", {}, JSON.stringify(reward))]);
  }
  const table = entryTable(board, "winners", { columns });
  const pages = pager("page of winners", pageSize, (offset) => table.show(winners.slice(offset, offset + pageSize)));
  pages.setTotal(winners.length);
  pages.move(0);
  return card("winners", `Winners of ${period.id}`, pages.element, podium(winners),
    h("div.scroll", {}, table.element),
    h("footer.note", {}, `Settled ${moment(period.settled_at, board)}.`, webhook && delivery(webhook)));
}

function delivery({ state, attempts, last_error: error }) {
  const cause = state === "pending" && error ? `: ${error}` : ".";
  return ` Webhook ${state} after ${count(attempts, "attempt")}${cause}`;
}

// lastWinners shows the podium of the calendar's newest settled period, if it has one.
export function lastWinners({ signal, board, period }) {
  if (period.id === "all") return undefined;
  const element = h("div.optional");
  const path = ["boards", board.name, "periods"];
  repeat(signal, 30000, async (stop) => {
    const { periods } = await get(path, { calendar: period.calendar, limit: 5 }, stop);
    const last = periods.find(({ state }) => state === "settled");
    if (!last || last.id === element.dataset.period) return;
    const { id, winners = [] } = await get([...path, last.id], { score_format: "string" }, stop);
    element.setAttribute("data-period", id);
    fill(element, winners.length > 0 && card("winners", `Winners of ${id}`,
      h("a", { href: link({ period: id, player: undefined }) }, `See ${count(winners.length, "winner")}`),
      podium(winners)));
  });
  return element;
}

function podium(winners) {
  return h("ol.podium", {}, winners.slice(0, 3).map((winner) => h("li", {},
    rankBadge(winner.rank),
    h("div", {},
      winner.erased ? h("em.note", {}, "Erased player") : playerName(winner.player),
      h("p.note", {}, "scored ", scoreText(winner))),
    paid(winners) && h("div.payout", {}, h("strong", {}, digits(winner.payout)), h("p.note", {}, "payout")))));
}
