// What the console shows where there is nothing yet: the command that comes next.

import { address } from "./api.js";
import { h } from "./dom.js";
import { moment } from "./format.js";
import { toast } from "./notices.js";

export function notice(title, ...text) {
  return h("section.card.empty", {}, h("h2", {}, title), h("p.note", {}, text));
}

export function firstBoard(access) {
  const board = { name: "arena", regions: ["eu", "na", "apac"] };
  return guide("Create your first board",
    `${access.boards ? "This key sees no boards yet." : "This gateway has no boards yet."} ` +
    "Run these in a terminal, and this page will follow.",
    command(access, "Create a board with three regions", "admin", "PUT", ["boards", board.name],
      { regions: board.regions }),
    scoreCommand(access, board));
}

export function noScores({ access, board, period }) {
  if (period.state !== "open") return notice("No scores", "Nobody is ranked in this period.");
  if (new Date(period.start) > Date.now()) return notice("Not started yet", `It opens ${moment(period.start, board)}.`);
  return guide("Waiting for the first score", "Send one from a terminal, and it will appear here at once.",
    scoreCommand(access, board));
}

function guide(title, text, ...commands) {
  const element = notice(title, text);
  element.prepend(h("div.steps", { "aria-hidden": "true" }, h("span"), h("span"), h("span")));
  element.append(...commands);
  return element;
}

// The example is one that the board's bounds and subscores accept.
function scoreCommand(access, board) {
  const bound = [board.min_score, board.max_score].find((value) => value !== undefined);
  return command(access, "Send a score", "write or admin", "POST", ["boards", board.name, "scores"], {
    player: "ada",
    region: board.regions.length > 1 ? board.regions[0] : undefined,
    score: bound === undefined ? 120 : bound,
    subscores: board.subscores && board.subscores.length ? board.subscores.map(() => 0) : undefined,
  });
}

const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;

// The command names a variable, so that the key is never on screen.
function command(access, title, role, method, path, body) {
  const text = [
    `curl -X ${method} ${quote(address(path).href)}`,
    ...(access.open ? [] : ['-H "Authorization: Bearer $RANKGATE_KEY"']),
    "-H 'Content-Type: application/json'",
    `-d ${quote(JSON.stringify(body))}`,
  ].join(" \\\n  ");
  const copy = () => navigator.clipboard.writeText(text).then(() => toast("Copied"), (error) => toast(error.message));
  return h("figure.command", {},
    h("figcaption", {}, h("strong", {}, title), !access.open && h("span.note", {}, `needs a key: ${role}`),
      window.isSecureContext && h("button.quiet", { onclick: copy, "aria-label": `Copy: ${title}` }, "Copy")),
    h("pre", {}, text));
}
