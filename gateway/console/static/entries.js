// Draws entries as a table that can be updated in place.

import { fill, h, redraw } from "./dom.js";
import { digits, hue } from "./format.js";
import { link } from "./route.js";

// A bdi element keeps an id's own text direction from reordering its neighbours.
export const playerName = (player) => h("bdi.name", {}, player);

export const playerLink = (player) => h("a.player", { href: link({ player }), title: player }, playerName(player));

export const regionTag = (board, region) => h("span.region", { "--hue": hue(board, region), title: region }, region);

export const rankBadge = (rank) => h("span.rank", { "data-medal": rank <= 3 && rank }, digits(rank));

export function scoreText({ score, subscores = [] }) {
  return [digits(score), subscores.length > 0 && h("small", {}, subscores.map(digits).join(" · "))];
}

// entryTable gives a table and the function that shows entries in it. Columns
// are further [heading, draw] pairs, and marked names a player to highlight.
export function entryTable(board, label, { regional = false, marked, columns = [] } = {}) {
  const tagged = !regional && board.regions.length > 1;
  const after = [
    ...(tagged ? [["Region", (entry) => regionTag(board, entry.region)]] : []),
    ["Score", scoreText],
    ...columns,
  ];
  const cell = (tag, heading, ...content) => h(`${tag}.is-${heading.toLowerCase()}`, {}, content);
  const headings = ["Rank", "Player", ...after.map(([heading]) => heading)];
  const body = h("tbody");
  const element = h("table", { "aria-label": label, tabindex: -1 },
    h("thead", {}, h("tr", {}, headings.map((heading) => cell("th", heading, heading)))), body);
  let rows = new Map();

  function newRow(entry) {
    const name = entry.erased ? h("em.note", {}, "Erased player") : playerLink(entry.player);
    return h("tr", { "aria-current": entry.player === marked && "true" },
      cell("td", "Rank"), cell("td", "Player", name), after.map(([heading]) => cell("td", heading)));
  }

  // A player keeps their row, so that a click or the keyboard's focus survives an update.
  function show(entries) {
    const focused = body.contains(document.activeElement) && document.activeElement;
    const previous = rows;
    rows = new Map(entries.map((entry, place) => {
      const key = entry.player || place;
      const row = previous.get(key) || newRow(entry);
      redraw(row.cells[0], entry.rank, rankBadge);
      after.forEach(([, draw], n) => redraw(row.cells[n + 2], { ...entry, rank: 0 }, draw));
      if (previous.has(key) && row.dataset.score !== entry.score) flash(row);
      row.dataset.score = entry.score;
      return [key, row];
    }));
    const ordered = [...rows.values()];
    if (ordered.length === body.rows.length && ordered.every((row, n) => row === body.rows[n])) return;
    fill(body, ordered);
    if (focused) (focused.isConnected ? focused : element).focus({ preventScroll: true });
  }

  return { element, show };
}

function flash(row) {
  if (matchMedia("(prefers-reduced-motion)").matches) return;
  row.animate([{ backgroundColor: "var(--accent-soft)" }, {}], 1200);
}
