// Calls the gateway with the key of this browser tab.

const keyName = "rankgate-key";
const timeout = 20000;

export const hasKey = () => sessionStorage.getItem(keyName) !== null;
export const keepKey = (key) => sessionStorage.setItem(keyName, key);
export const forgetKey = () => sessionStorage.removeItem(keyName);

// Refusal is an error answer of the gateway, with its code.
export class Refusal extends Error {
  constructor({ code, message }, retryAfter = 0) {
    super(message);
    this.code = code;
    this.retryAfter = retryAfter;
  }
}

// parse keeps the text of any number that a float would change, such as a large
// payout or an id in metadata. JSON.stringify writes that text back as it came.
export function parse(text) {
  return JSON.parse(text, (_, value, { source }) =>
    typeof value === "number" && String(value) !== source ? JSON.rawJSON(source) : value);
}

// address is the URL of a path under /v1, given as its segments.
export function address(path, query = {}) {
  // A browser resolves dots, so a ban of ".." would be aimed at the board itself.
  const dots = path.find((segment) => /^\.{0,2}$/.test(segment));
  if (dots !== undefined) throw new Refusal({ code: "invalid_request", message: `"${dots}" cannot be an id or name.` });
  const url = new URL(`v1/${path.map(encodeURIComponent).join("/")}`, document.baseURI);
  url.search = new URLSearchParams(Object.entries(query).filter(([, value]) => value !== undefined));
  return url;
}

// send resolves to a successful response, and throws anything else.
export async function send(method, path, query, signal) {
  const headers = hasKey() ? { Authorization: `Bearer ${sessionStorage.getItem(keyName)}` } : {};
  // Without no-store the browser would write standings to disk and queue equal requests.
  const response = await fetch(address(path, query), { method, headers, signal, cache: "no-store" });
  if (response.ok) return response;
  if (response.status === 401) window.dispatchEvent(new Event("unauthorized"));
  const fromProxy = { error: { code: "unavailable", message: `The gateway's address answered ${response.status}.` } };
  const { error } = await response.json().catch(() => fromProxy);
  throw new Refusal(error, Number(response.headers.get("Retry-After")));
}

export async function get(path, query, signal) {
  const response = await send("GET", path, query, AbortSignal.any([signal, AbortSignal.timeout(timeout)]));
  const text = await response.text();
  signal.throwIfAborted();
  return parse(text);
}

export const change = (method, path) => send(method, path, {}, AbortSignal.timeout(timeout));

// scope is the query that every read of a period starts from.
export const scope = (period) => ({ period: period.id, score_format: "string" });

export function explain(error) {
  return error instanceof Refusal ? error.message : `No answer from the gateway (${error.message}).`;
}
