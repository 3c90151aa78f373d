// Offers the boards that the key may see, and shows the chosen one.

import { get } from "./api.js";
import { showBoard } from "./board.js";
import { byId, fill, h, redraw } from "./dom.js";
import { firstBoard } from "./empty.js";
import { repeat, slot } from "./repeat.js";
import { follow, link, route } from "./route.js";

const menu = byId("boards");

menu.addEventListener("change", () => {
  location.hash = new URLSearchParams({ board: menu.value });
});

export function showBoards(session, access) {
  const nextView = slot(session);
  session.addEventListener("abort", () => {
    menu.hidden = true;
    document.title = "rankgate";
  });

  follow(session, ["board"], ({ board }) => {
    const view = nextView();
    menu.value = board;
    document.title = board ? `${board} · rankgate` : "rankgate";
    fill(byId("main"), board ? showBoard(view, access, board) : undefined);
    repeat(view, board ? 60000 : 2000, async (signal) => {
      const names = await boardNames(signal);
      menu.hidden = names.length === 0;
      redraw(menu, names, () => names.map((name) => h("option", {}, name)));
      menu.value = route().board;
      if (board) return;
      if (names.length) location.replace(link({ board: names[0] }));
      else if (!byId("main").hasChildNodes()) fill(byId("main"), firstBoard(access));
    });
  });
}

async function boardNames(signal) {
  const names = [];
  let cursor;
  do {
    const page = await get(["boards"], { limit: 1000, cursor }, signal);
    names.push(...page.boards.map((board) => board.name));
    cursor = page.next_cursor;
  } while (cursor);
  return names;
}
