// Turns the API's values into text. Scores never pass through a float.

// digits groups a number's digits by thousands, whether it came as a string,
// a number or the raw text that api.js keeps for a number too long for a float.
export function digits(value) {
  const [whole, ...fraction] = (JSON.isRawJSON(value) ? value.rawJSON : String(value)).split(".");
  return [whole.replace(/\B(?=(\d{3})+$)/g, ","), ...fraction].join(".");
}

export const count = (n, noun) => `${digits(n)} ${noun}${n === 1 ? "" : "s"}`;

export const percent = (part, whole) => (whole ? `${(100 * part / whole).toFixed(1)}%` : "–");

export function bytes(n) {
  return n < 2 ** 30 ? `${(n / 2 ** 20).toFixed(1)} MiB` : `${(n / 2 ** 30).toFixed(2)} GiB`;
}

// moment writes a time in the board's zone, which is the one its periods turn in.
export function moment(time, board) {
  return new Date(time).toLocaleString("en-GB", {
    day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit",
    timeZone: board.timezone, timeZoneName: "short",
  });
}

export function remaining(time) {
  const minutes = Math.max(0, Math.ceil((new Date(time) - Date.now()) / 60000));
  const hours = Math.floor(minutes / 60);
  if (hours >= 24) return `${Math.floor(hours / 24)}d ${hours % 24}h`;
  return hours ? `${hours}h ${minutes % 60}m` : `${minutes}m`;
}

const hues = [275, 170, 60, 350, 230, 130, 25, 315];

// hue gives a region the same colour in every panel.
export const hue = (board, region) => hues[Math.max(0, board.regions.indexOf(region)) % hues.length];
