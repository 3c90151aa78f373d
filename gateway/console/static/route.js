// Keeps the choice of board, period and player in the address, so that a view
// can be bookmarked or sent to a colleague.

export const route = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

// link is the present address with some choices changed; undefined drops one.
export function link(changes) {
  const choices = Object.entries({ ...route(), ...changes }).filter(([, value]) => value !== undefined);
  return `#${new URLSearchParams(choices)}`;
}

export function go(changes) {
  location.hash = link(changes);
}

// follow calls show now and whenever one of the named choices changes.
export function follow(signal, names, show) {
  let shown;
  const check = () => {
    const choices = route();
    const chosen = JSON.stringify(names.map((name) => choices[name]));
    if (chosen === shown) return;
    shown = chosen;
    show(choices);
  };
  window.addEventListener("hashchange", check, { signal });
  check();
}
