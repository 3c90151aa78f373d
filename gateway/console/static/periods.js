// Offers a board's calendars, and the periods of the chosen one.

import { explain, get } from "./api.js";
import { h, redraw } from "./dom.js";
import { toast } from "./notices.js";
import { repeat, slot } from "./repeat.js";
import { go, link } from "./route.js";

const pageSize = 50;
const older = "…";
const labels = new Map([["all", "All time"], ["daily", "Daily"], ["weekly", "Weekly"], ["monthly", "Monthly"]]);

export const calendarNames = (board) => board.periods.map((calendar) => calendar.name || calendar);

export const periodName = (period) => labels.get(period.id) || period.id;

export function periodPicker(view) {
  const tabs = h("nav.tabs", { "aria-label": "Calendar" });
  const menu = h("select", { id: "periods", "aria-label": "Period", hidden: true });
  const nextList = slot(view);
  let listed;

  function offer(board) {
    redraw(tabs, calendarNames(board), (names) => names.map((name) =>
      h("a", { href: link({ period: name, player: undefined }), "data-calendar": name }, labels.get(name) || name)));
  }

  function select(board, period) {
    for (const tab of tabs.children) tab.setAttribute("aria-current", tab.dataset.calendar === period.calendar);
    if (listed === period.id + period.state) return;
    listed = period.id + period.state;
    const list = nextList();
    menu.hidden = period.id === "all";
    if (!menu.hidden) listPeriods(list, menu, board, period);
  }

  return { element: h("div.picker", {}, menu, tabs), offer, select };
}

function listPeriods(list, menu, board, chosen) {
  let pages = 1;

  async function load(signal) {
    const periods = [];
    let cursor;
    for (let n = 0; n < pages && (n === 0 || cursor); n++) {
      const query = { calendar: chosen.calendar, limit: pageSize, cursor };
      const page = await get(["boards", board.name, "periods"], query, signal);
      periods.push(...page.periods);
      cursor = page.next_cursor;
    }
    if (!periods.some(({ id }) => id === chosen.id)) periods.unshift(chosen);
    const options = periods.map(({ id, state }) => [id, `${id} · ${state}`]);
    if (cursor) options.push([older, "Load older periods…"]);
    redraw(menu, options, () => options.map(([value, text]) => h("option", { value }, text)));
    menu.value = chosen.id;
  }

  menu.addEventListener("change", () => {
    if (menu.value !== older) return go({ period: menu.value });
    pages++;
    load(list).catch((error) => toast(explain(error)));
  }, { signal: list });
  repeat(list, 30000, load);
}
