// One live list of standings, global or of a region.

import { get, scope } from "./api.js";
import { card, h, redraw } from "./dom.js";
import { entryTable } from "./entries.js";
import { stream } from "./live.js";
import { pager } from "./pager.js";
import { repeat, slot } from "./repeat.js";

const states = { live: "Live", stale: "Stale", final: "Final", connecting: "Connecting" };

// Only the first page of a streamed list holds a connection; the others poll.
export function ranking({ signal, board, period }, { title, region, size, streamed, showTotal }) {
  const label = `${region || "global"} standings`;
  const table = entryTable(board, label, { regional: region !== undefined });
  const status = h("span.status");
  const nobody = h("p.blank", { hidden: true }, "No players yet");
  const pages = pager(`page of ${label}`, size, watch);
  const nextPage = slot(signal);
  const settled = period.state === "settled";

  function showState(state) {
    const worthSaying = streamed || state === "stale";
    redraw(status, state, () => worthSaying && h(`span.pill.${state}`, {}, states[state]));
  }

  function show(page) {
    table.show(page.entries);
    pages.setTotal(page.total);
    nobody.hidden = page.total > 0;
    const fresh = settled ? "final" : "live";
    showState(page.stale ? "stale" : fresh);
    if (showTotal) showTotal(page.total);
  }

  function watch(offset) {
    const query = { ...scope(period), region, limit: size };
    repeat(nextPage(), settled ? 10000 : 1500, async (stop, recovered) => {
      try {
        if (!streamed || settled || offset > 0) {
          show(await get(["boards", board.name, "top"], { ...query, offset }, stop));
          return;
        }
        await stream(["boards", board.name, "live"], query, stop, (page) => {
          recovered();
          show(page);
        });
        showState("connecting");
      } catch (error) {
        if (!stop.aborted) showState("connecting");
        throw error;
      }
    });
  }

  showState("connecting");
  watch(0);
  return card(region ? "regional" : "global", [title, status], pages.element, table.element, nobody);
}
