// Where the operator is. The open voicemail is in the address, to share. The tab and the search are only in the
// browser's history entry, so that Back restores them and a shared address does not give away what was searched for.

const START = { tab: "All", query: "" };

export const openId = () => location.hash.slice(1);
export const wantedList = () => history.state ?? START;
export const isNarrow = () => matchMedia("(max-width: 900px)").matches;

/** Change the tab, the query or the open id. With `replace`, Back skips the place that is left. */
export function go({ id = openId(), ...list }, { replace = false } = {}) {
  const state = { ...wantedList(), ...list };
  history[replace ? "replaceState" : "pushState"](state, "", location.pathname + (id && `#${id}`));
  dispatchEvent(new Event("moved"));
}

/** Call `draw` now and after each move. A link or a typed address makes an entry with no list, which keeps the last. */
export function follow(draw) {
  let last = START;
  const moved = () => {
    if (!history.state) history.replaceState(last, "");
    last = history.state;
    draw();
  };
  for (const name of ["moved", "popstate"]) addEventListener(name, moved);
  moved();
}
