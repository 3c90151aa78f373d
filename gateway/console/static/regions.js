// The regional standings, four at a time, so that 200 regions cost what 4 do.

import { fill, h } from "./dom.js";
import { regionTag } from "./entries.js";
import { pager } from "./pager.js";
import { ranking } from "./ranking.js";
import { slot } from "./repeat.js";

const atOnce = 4;

export function regionsPanel(view) {
  const { board } = view;
  const cards = h("div.cards");
  const nextCards = slot(view.signal);
  const pages = pager("regions", atOnce, show);
  const filter = h("input", {
    type: "search", placeholder: "Filter regions", "aria-label": "Filter regions", oninput: () => pages.move(0),
  });
  // Two regions stand side by side, each as long as the global list.
  const size = board.regions.length > 2 ? 5 : 12;

  function show(offset) {
    const wanted = filter.value.trim().toLowerCase();
    const matches = board.regions.filter((region) => region.includes(wanted));
    const shown = { ...view, signal: nextCards() };
    pages.setTotal(matches.length);
    fill(cards, matches.length === 0 && h("p.blank", {}, "No region has that name"),
      matches.slice(offset, offset + atOnce).map((region) =>
        ranking(shown, { title: regionTag(board, region), region, size })));
  }

  show(0);
  return h("section.regions", { "aria-label": "Regions" },
    board.regions.length > atOnce && h("div.toolbar", {}, filter, pages.element), cards);
}
