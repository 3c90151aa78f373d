// Keeps panels current. A browser allows six connections to a host among all
// its tabs, so a tab holds one stream, and nothing at all while it is hidden.

import { explain } from "./api.js";
import { report } from "./notices.js";

const retryPause = 2000;

let round = new AbortController();

// refresh makes every panel fetch again now.
export function refresh() {
  const last = round;
  round = new AbortController();
  last.abort();
}

document.addEventListener("visibilitychange", refresh);

// repeat runs task, pauses, and runs it again until signal aborts. The task may
// return another pause. A failure is reported until the task next succeeds, or
// calls its second argument to say so.
export async function repeat(signal, pause, task) {
  const recovered = () => report(task, undefined);
  while (!signal.aborted) {
    const turn = new AbortController();
    const stop = AbortSignal.any([signal, round.signal, turn.signal]);
    let wait = pause;
    try {
      if (!document.hidden) wait = await task(stop, recovered) || pause;
      recovered();
    } catch (error) {
      if (!stop.aborted) report(task, explain(error));
      wait = Math.max(retryPause, 1000 * (error.retryAfter || 0));
    }
    await sleep(wait, stop);
    turn.abort();
  }
  recovered();
}

function sleep(milliseconds, signal) {
  return new Promise((resolve) => {
    if (signal.aborted) resolve();
    signal.addEventListener("abort", resolve);
    setTimeout(resolve, milliseconds);
  });
}

// slot holds one thing at a time: each call of the function it returns aborts
// the signal that the last call gave.
export function slot(parent = new AbortController().signal) {
  let current = new AbortController();
  return () => {
    current.abort();
    current = new AbortController();
    return AbortSignal.any([parent, current.signal]);
  };
}
