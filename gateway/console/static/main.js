// Starts the console: finds out what the key may do, then shows the boards.

import { forgetKey, get, hasKey } from "./api.js";
import { showBoards } from "./boards.js";
import { byId, fill } from "./dom.js";
import { keyPrompt } from "./key.js";
import { repeat, slot } from "./repeat.js";

const nextSession = slot();

function start() {
  const session = nextSession();
  repeat(session, 0, async (signal) => {
    const access = await get(["access"], {}, signal);
    showAccess(access);
    showBoards(nextSession(), access);
  });
}

function askForKey(refused) {
  nextSession();
  forgetKey();
  showAccess(undefined);
  fill(byId("main"), keyPrompt(refused, start));
  byId("key").focus();
}

function showAccess(access) {
  byId("role").hidden = !access;
  byId("sign-out").hidden = !access || access.open;
  if (access) fill(byId("role"), access.open ? "No key needed" : `${access.role} key`);
}

window.addEventListener("unauthorized", () => askForKey(hasKey()));
byId("sign-out").addEventListener("click", () => askForKey(false));
start();
