// The map of a board's partitions on the Redis nodes, with the gateway's hit rates.

import { get } from "./api.js";
import { card, h, meter, redraw } from "./dom.js";
import { bytes, count, percent } from "./format.js";
import { repeat } from "./repeat.js";

export function clusterPanel({ signal, board, admin }) {
  const [health, map, rates] = [h("span.status"), h("div.nodes"), h("div.rates")];
  const refuse = (reason) => redraw(map, reason, () => h("p.blank", {}, reason));

  async function load(stop) {
    const { nodes, partitions = [], cache, index } = await get(["cluster"], { board: board.name }, stop);
    const down = nodes.filter((node) => !node.healthy).length;
    redraw(health, [down, nodes.length], () => (down ?
      h("span.pill.down", {}, `${down} of ${count(nodes.length, "node")} down`) :
      h("span.pill.up", {}, `${count(nodes.length, "node")} healthy`)));
    // A replica whose primary is unknown stands alone rather than vanishing.
    const follows = (node) => nodes.some(({ address }) => address === node.primary);
    redraw(map, [nodes, partitions], () => nodes.filter((node) => !follows(node)).map((node) => drawNode(node,
      nodes.filter(({ primary }) => primary === node.address),
      partitions.filter((partition) => partition.node === node.address))));
    redraw(rates, [cache, index], () => [drawRate("Cache hit rate", cache), drawRate("Rank index hit rate", index)]);
  }

  if (!admin) refuse("An admin key shows the nodes, partitions and hit rates.");
  else {
    repeat(signal, 5000, (stop) => load(stop).catch((error) => {
      if (error.code !== "forbidden") throw error;
      refuse(error.message);
    }));
  }
  return card("cluster", ["Cluster", health], admin && h("span.note", {}, "Players in the default period"),
    h("div.body", {}, map, rates));
}

function drawNode(node, replicas, partitions) {
  return h("div.node", { "data-down": !node.healthy },
    nodeLine(node),
    h("p.note", {}, node.healthy ? `${count(node.slots, "slot")} · ${bytes(node.memory_bytes)}` : "Not answering"),
    h("ul.partitions", {}, partitions.map(({ index, slot, players }) => h("li", { title: `Slot ${slot}` },
      h("span", {}, `Partition ${index}`),
      h("strong", {}, players === undefined ? "unreachable" : count(players, "player"))))),
    replicas.length ? replicas.map(nodeLine) : h("p.note", {}, "No replica"));
}

function nodeLine({ address, role, healthy }) {
  return h(`p.server.${healthy ? "up" : "down"}`, {},
    h("code", {}, address), h("span.note", {}, healthy ? role : `${role}, down`));
}

function drawRate(label, { hits, misses }) {
  const requests = hits + misses;
  return h("div", { title: "Counted by this gateway since it started" },
    h("span", {}, label), h("span.note", {}, count(requests, "read")), h("strong", {}, percent(hits, requests)),
    meter(requests && hits / requests));
}
