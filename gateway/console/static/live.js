// Reads server-sent events with fetch, since EventSource cannot send a key.

import { Refusal, parse, send } from "./api.js";

// stream calls show with each page until the stream ends or signal aborts.
export async function stream(path, query, signal, show) {
  const response = await send("GET", path, query, signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const events = (pending + chunk.value).split("\n\n");
    pending = events.pop();
    for (const event of events) {
      const name = field(event, "event");
      if (name === "top") show(parse(field(event, "data")));
      if (name === "error") throw new Refusal(parse(field(event, "data")).error);
    }
  }
}

function field(event, name) {
  const lines = event.split("\n").filter((line) => line.startsWith(`${name}:`));
  return lines.map((line) => line.slice(name.length + 1).trim()).join("\n");
}
