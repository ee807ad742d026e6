// The tabs, the search box and the list. It follows new voicemails until the operator asks for older ones.

import { ask, byId, chip, clock, html, show, voicemailChips } from "./common.js";

const ENOUGH_ROWS = 50;
const TABS = {
  All: { path: "voicemails", empty: "No voicemails yet." },
  Open: { path: "voicemails", states: ["accepted", "queued"], empty: "Nothing is on its way." },
  Failed: { path: "voicemails", states: ["failed", "expired"], empty: "No SMS has failed or expired." },
  Withheld: { path: "voicemails", states: ["withheld"], empty: "Nothing was withheld." },
  "Dead letters": { path: "dead-letters", empty: "No dead letters." },
  Tried: { path: "dropped", empty: "Drop a recording below to try it." },
};

let list = null; // What is wanted now. An answer for an earlier one is thrown away.

export function openTab(tab, query = "") {
  list = { tab, query, rows: [], next: null, following: !query, loading: false, error: null };
  if (!query) byId("search").value = "";
  const button = (name) => html("button", { "aria-pressed": String(name === tab), click: () => openTab(name) }, name);
  show(byId("tabs"), Object.keys(TABS).map(button));
  byId("list").scrollTop = 0;
  return load(list, null);
}

export async function refreshList() {
  if (list.following && !list.loading) await load(list, null);
}

/** Get a page. A search comes a slice of the ledger at a time, so it goes on until it has enough or reaches the end. */
async function load(own, before) {
  const { path, states } = TABS[own.tab];
  let rows = before ? own.rows : [];
  const enough = rows.length + ENOUGH_ROWS;
  own.loading = true;
  if (own.query) drawList();
  try {
    do {
      const page = await ask(path, { query: own.query, states, before });
      rows = [...rows, ...page.rows];
      before = page.next;
      Object.assign(own, { rows, next: before, error: null });
      if (own !== list) return;
      drawList();
    } while (own.query && before && rows.length < enough);
  } catch (error) {
    own.error = error.message;
  }
  own.loading = false;
  drawList();
}

export function drawList() {
  show(byId("rows"), list.rows.map(row));
  show(byId("list-end"), ending());
  if (!location.hash && list.rows.length) location.replace(`#${list.rows[0].id}`);
}

function ending() {
  if (list.error) return html("span", { class: "bad" }, `${list.error}.`);
  if (list.loading && list.query) return list.next ? `Searching, back to ${clock(list.next[0])}…` : "Searching…";
  if (list.next) return html("button", { click: showOlder }, "Show older");
  if (!list.rows.length) return list.query ? "Nothing matches." : TABS[list.tab].empty;
}

function showOlder() {
  if (list.loading && !list.following) return;
  list = { ...list, following: false };
  load(list, list.next);
}

function row(entry) {
  const to = entry.trial ? chip("simulator") : html("span", { class: "to" }, `→ ${entry.mailbox || entry.recipient}`);
  return html(
    "li",
    {},
    html(
      "a",
      { href: `#${entry.id}`, "aria-current": location.hash === `#${entry.id}` && "true" },
      html("span", { class: "top" }, html("bdi", {}, entry.caller || "Unknown caller"), to, voicemailChips(entry)),
      html(
        "span",
        { class: "bottom" },
        html("bdi", { class: entry.cause && "bad" }, entry.cause ?? entry.sms ?? ""),
        html("time", {}, clock(entry.at)),
      ),
    ),
  );
}
