// The summary figures, the score histogram and the regions' shares.

import { get, scope } from "./api.js";
import { card, facts, h, meter, redraw } from "./dom.js";
import { regionTag } from "./entries.js";
import { count, digits, hue, moment, percent, remaining } from "./format.js";
import { periodName } from "./periods.js";
import { repeat } from "./repeat.js";

const sharesListed = 6;

export function statsPanels({ signal, board, period }) {
  const [summary, histogram, shares] = [h("div"), h("div.body"), h("div.body")];
  repeat(signal, 2500, async (stop) => {
    const stats = await get(["boards", board.name, "stats"], scope(period), stop);
    if (stats.total === 0) return;
    redraw(summary, figures(board, period, stats), (rows) => facts("summary", rows));
    redraw(histogram, [stats.histogram, stats.percentiles], () => drawHistogram(stats));
    redraw(shares, largestFirst(stats.regions), (regions) => drawShares(board, regions, stats.total));
  });
  return {
    summary,
    histogram: card("histogram", "Score distribution", h("span.note", {}, "Players by score"), histogram),
    shares: card("shares", "Regions", h("span.note", {}, "Share of players"), shares),
  };
}

function figures(board, period, stats) {
  const [best, worst] = board.order === "asc" ? [stats.min, stats.max] : [stats.max, stats.min];
  const active = Object.values(stats.regions).filter((players) => players > 0).length;
  return [
    ["Players", digits(stats.total), `in ${count(active, "region")}`],
    ["Best score", digits(best), `last place has ${digits(worst)}`],
    ["Median score", digits(stats.percentiles.p50),
      `middle half ${digits(stats.percentiles.p25)} to ${digits(stats.percentiles.p75)}`],
    periodFigure(board, period),
  ];
}

function periodFigure(board, period) {
  if (period.state === "settled") return ["Settled", period.id, `ended ${moment(period.end, board)}`];
  if (period.state === "closing") return ["Closing", period.id, "ended, not yet settled"];
  if (period.end) return [`${period.id} ends in`, remaining(period.end), moment(period.end, board)];
  return ["Period", periodName(period), period.start ? `since ${moment(period.start, board)}` : "never ends"];
}

function drawHistogram({ histogram, percentiles, min, max }) {
  const tallest = Math.max(...histogram.map((bucket) => bucket.count));
  const bars = histogram.map(({ from, to, count: players }) => {
    const text = `${from === to ? digits(from) : `${digits(from)} to ${digits(to)}`}: ${count(players, "player")}`;
    return h("li", { "--fraction": players / tallest, "data-empty": players === 0, title: text, "aria-label": text });
  });
  const marks = Object.entries(percentiles).sort().map(([name, score]) => [name, digits(score)]);
  return [
    h("div.plot", {}, h("span.note", { "aria-hidden": "true" }, digits(tallest)), h("ol.bars", {}, bars)),
    h("div.axis.note", {}, h("span", {}, digits(min)), h("span", {}, digits(max))),
    facts("percentiles", marks),
  ];
}

function largestFirst(regions) {
  return Object.entries(regions).sort(([a, inA], [b, inB]) => inB - inA || a.localeCompare(b));
}

function drawShares(board, regions, total) {
  const row = (name, players, colour) => h("li", { "data-rest": colour === undefined }, name,
    h("span.note", {}, digits(players)), h("strong", {}, percent(players, total)), meter(players / total, colour));
  const listed = regions.length > sharesListed ? sharesListed - 1 : sharesListed;
  const rest = regions.slice(listed);
  return h("ul", {},
    regions.slice(0, listed).map(([region, players]) => row(regionTag(board, region), players, hue(board, region))),
    rest.length > 0 && row(h("span", {}, count(rest.length, "other")), rest.reduce((sum, [, n]) => sum + n, 0)));
}
