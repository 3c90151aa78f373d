// Lays out the panels of one period.

import { h } from "./dom.js";
import { noScores, notice } from "./empty.js";
import { offerPlayers } from "./player.js";
import { ranking } from "./ranking.js";
import { regionsPanel } from "./regions.js";
import { statsPanels } from "./stats.js";
import { lastWinners, winnersPanel } from "./winners.js";

export function dashboard(signal, access, board, period) {
  // Every panel takes this view, and stops when its signal aborts.
  const view = { signal, access, board, period, admin: access.role === "admin" };
  const settled = period.state === "settled";
  const winners = settled ? winnersPanel(view) : lastWinners(view);
  if (period.expired) {
    return h("div.stack", {}, winners, notice("These standings have expired", "The board keeps only their winners."));
  }

  offerPlayers(view);
  const empty = noScores(view);
  const stats = statsPanels(view);
  const standings = h("div.grid");
  const showTotal = (total) => {
    empty.hidden = total > 0;
    standings.hidden = stats.summary.hidden = total === 0;
  };
  showTotal(period.total);
  standings.append(ranking(view, { title: "Global", size: 12, streamed: true, showTotal }));
  if (board.regions.length > 1) standings.append(regionsPanel(view), stats.shares);
  standings.append(stats.histogram);

  return h("div.stack", {}, empty, stats.summary, settled && winners, standings, !settled && winners);
}
