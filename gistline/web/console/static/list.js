// The tabs and the list. All that it shows is read again and again, so no row keeps an old state or erased text.

import { byId, html, show } from "./dom.js";
import { go, isNarrow, openId, wantedList } from "./place.js";
import { replyRow } from "./replies.js";
import { ask } from "./requests.js";
import { chip, clock, voicemailChips } from "./wording.js";

const PAGE_ROWS = 50;
const REST_PER_SECOND_LOADING = 4; // A long search is repeated less often, so that it cannot keep the ledger busy.
const TABS = {
  All: { path: "voicemails", empty: "No voicemails yet." },
  Open: { path: "voicemails", states: ["accepted", "queued"], empty: "Nothing is on its way." },
  "No receipt": { path: "voicemails", states: ["sent"], empty: "No SMS was sent without a receipt." },
  Failed: { path: "voicemails", states: ["failed", "expired"], empty: "No SMS has failed or expired." },
  Withheld: { path: "voicemails", states: ["withheld"], empty: "Nothing was withheld." },
  "Dead letters": { path: "dead-letters", empty: "No dead letters." },
  Replies: { path: "replies", row: replyRow, empty: "No subscriber has replied." },
  Tried: { path: "dropped", empty: "Drop a recording below to try it." },
};
const MATCHES = { addressed: "To this number or mailbox", caller: "From this number", text: "Mentions" };

let list = {}; // What is wanted now. An answer for an earlier one is thrown away.

export function openList() {
  const { tab, query } = wantedList();
  if (tab !== list.tab || query !== list.query) {
    if (byId("search").value.trim() !== query) byId("search").value = query;
    byId("list").scrollTop = 0;
    load((list = { tab, query, rows: [], enough: PAGE_ROWS, next: null, error: null }), true);
  }
  const button = (name) => {
    const click = () => go({ tab: name, query: "" });
    return html("button", { "data-key": name, "aria-pressed": String(name === tab), click }, name);
  };
  show(byId("tabs"), Object.keys(TABS).map(button));
  draw();
}

export async function refreshList() {
  if (!list.loading && performance.now() > list.restUntil) await load(list, false);
}

function showOlder() {
  if (!list.growing) load((list = { ...list, enough: list.rows.length + PAGE_ROWS }), true);
}

/** Read pages from the top until there are enough rows. A list that is `growing` shows each page as it comes. */
async function load(own, growing) {
  const { path, states } = TABS[own.tab];
  const started = performance.now();
  let [rows, before] = [[], null];
  Object.assign(own, { loading: true, growing });
  try {
    do {
      const page = await ask(path, { query: own.query, states, before });
      if (own !== list) return;
      [rows, before] = [[...rows, ...page.rows], page.next];
      if (growing && rows.length >= own.rows.length) {
        Object.assign(own, { rows, next: before });
        draw();
      }
    } while (before && rows.length < own.enough);
    Object.assign(own, { rows, next: before, error: null });
  } catch (error) {
    own.error = error.message;
  }
  const now = performance.now();
  Object.assign(own, { loading: false, growing: false, restUntil: now + (now - started) * REST_PER_SECOND_LOADING });
  draw();
}

function draw() {
  const hasExactMatch = list.rows.some(({ match }) => match && match !== "text");
  const heading = ({ match }, at) =>
    hasExactMatch &&
    match !== list.rows[at - 1]?.match &&
    html("li", { class: "match", "data-key": match }, MATCHES[match]);
  const { row = voicemailRow } = TABS[list.tab];
  show(byId("rows"), list.rows.map((entry, at) => [heading(entry, at), row(entry)]));
  show(byId("list-end"), ending());
  const opensFirst = !openId() && list.rows.length && row === voicemailRow && !isNarrow();
  if (opensFirst) go({ id: list.rows[0].id }, { replace: true });
}

function ending() {
  if (list.error) return html("span", { class: "bad" }, `${list.error}.`, list.rows.length > 0 && " These rows are old.");
  if (list.growing && list.query && list.enough === PAGE_ROWS)
    return list.next ? `Searching, back to ${clock(list.next[0])}…` : "Searching…";
  if (list.next) return html("button", { "data-key": "older", click: showOlder }, list.growing ? "Reading…" : "Show older");
  if (!list.rows.length && !list.growing) return list.query ? "Nothing matches." : TABS[list.tab].empty;
}

function voicemailRow(entry) {
  const mobile = entry.reason !== "unknown_mailbox" && entry.recipient;
  const to = ["to", entry.mailbox && `mailbox ${entry.mailbox}`, mobile].filter(Boolean).join(" ");
  const cause = entry.cause ?? entry.why;
  return html(
    "li",
    { "data-key": entry.key ?? entry.id },
    html(
      "a",
      { href: `#${entry.id}`, "aria-current": openId() === entry.id && "true" },
      html("span", { class: "top" }, html("bdi", {}, entry.caller || "Unknown caller"), voicemailChips(entry)),
      html(
        "span",
        { class: "middle" },
        html("bdi", { class: "to" }, entry.trial ? "to the simulator" : to),
        html("time", {}, `${entry.cause ? "failed" : "arrived"} ${clock(entry.at)}`),
      ),
      cause && html("bdi", { class: entry.cause ? "cause bad" : "cause" }, cause),
      entry.sms && !entry.cause && html("bdi", { class: "sms" }, entry.sms),
    ),
  );
}
