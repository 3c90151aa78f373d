// Shows one board: its rules, the choice of period, and that period's panels.

import { get } from "./api.js";
import { bansPanel } from "./bans.js";
import { clusterPanel } from "./cluster.js";
import { dashboard } from "./dashboard.js";
import { fill, h, redraw } from "./dom.js";
import { notice } from "./empty.js";
import { calendarNames, periodPicker } from "./periods.js";
import { repeat, slot } from "./repeat.js";
import { follow } from "./route.js";

const orders = { desc: "Higher is better", asc: "Lower is better" };
const ops = { best: "Best score counts", set: "Last score counts", incr: "Scores add up", once: "First score counts" };
const ties = { first: "Ties go to the earlier", last: "Ties go to the later", shared: "Ties share a rank" };

export function showBoard(view, access, name) {
  const rules = h("p.rules");
  const picker = periodPicker(view);
  const body = h("div");
  const nextChoice = slot(view);

  follow(view, ["period"], (choices) => {
    const choice = nextChoice();
    const nextDashboard = slot(choice);
    const shown = h("div", {}, h("p.loading", {}, "Loading…"));
    fill(body, shown);
    // The board and period are read again and again, to follow a new region or the turn of a calendar.
    repeat(choice, 5000, async (signal) => {
      try {
        const board = await get(["boards", name], {}, signal);
        redraw(rules, [orders[board.order], ops[board.op], ties[board.ties], board.timezone], (texts) =>
          texts.map((text) => h("span", {}, text)));
        picker.offer(board);
        const id = choices.period || calendarNames(board)[0];
        const period = await get(["boards", name, "periods", id], { score_format: "string" }, signal);
        picker.select(board, period);
        redraw(shown, { board, ...period, total: undefined }, () => dashboard(nextDashboard(), access, board, period));
        // A settled period hardly changes, and its list of winners may be long.
        if (period.state === "settled") return 60000;
      } catch (error) {
        if (!["board_not_found", "period_not_found", "forbidden", "invalid_request"].includes(error.code)) throw error;
        nextDashboard();
        redraw(shown, error.message, (message) =>
          notice("Nothing to show here", message, " ", h("a", { href: "#" }, "Back to the start")));
      }
    });
  });

  // These stand apart from the period, which cannot be read while a node is down.
  const whole = { signal: view, board: { name }, admin: access.role === "admin" };
  return [
    h("div.heading", {}, h("div", {}, h("h1", {}, name), rules), picker.element),
    h("div.stack", {}, body, h("div.grid", {}, clusterPanel(whole), bansPanel(whole))),
  ];
}
