// Figures, times and states, as a person reads them.

import { classes, html } from "./dom.js";

export const count = (number) => Math.round(number).toLocaleString("en");
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.floor(share * 100)}%`;
export const words = (code) => code.replaceAll("_", " ");

export function span(seconds) {
  if (seconds < 0.9995) return `${(seconds * 1000).toFixed(seconds < 0.00995 ? 1 : 0)} ms`;
  if (seconds < 100) return `${seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
  return seconds < 6000 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** In the browser's time zone, with the date unless it is today. */
export function clock(at) {
  const time = new Date(at * 1000);
  const today = time.toDateString() === new Date().toDateString();
  const day = today ? "" : time.toLocaleDateString("en", { month: "short", day: "numeric" }) + " ";
  return day + time.toLocaleTimeString("en-GB");
}

const TONES = { delivered: "good", failed: "bad", expired: "bad", unknown: "warn", deferred: "warn" };
export const chip = (text, tone) => html("span", { class: classes("chip", tone) }, text);
export const stateChip = (state) => chip(state, TONES[state]);

/** Only a receipt makes it green. The sentence beside it gives the cause. */
export function voicemailChips({ state, reason, held, notice }) {
  const named = { accepted: "in the stages", queued: held && "held", withheld: reason && `withheld: ${words(reason)}` };
  const outcome = reason === "no_receipt" ? chip("no receipt", "warn") : chip(named[state] || state, TONES[state]);
  return [notice && chip("notice only", "warn"), outcome];
}

export const section = (title, aside, ...body) =>
  html("section", { "data-key": title }, html("h3", {}, title, html("small", {}, aside)), body);
