// One voicemail: what was heard, what was made of it, and what became of its SMS. The address names it, as #id.

import { byId, classes, html, show } from "./dom.js";
import { delivery, handset } from "./handset.js";
import { isNarrow, openId } from "./place.js";
import { subscribersReplies } from "./replies.js";
import { ask } from "./requests.js";
import { chip, clock, percent, section, span, voicemailChips, words } from "./wording.js";

const STAGES = ["chunking", "features", "decoding", "confidence", "summary", "category", "sms", "delivery"];
const ALARMING = new Set(["dead_letter", "failed", "expired", "overdue", "unanswered", "outcome_unknown"]);

let shownId = null;
let showsConfidence = false;

/** On a narrow screen the voicemail takes the list's place, so the focus goes with it, and comes back. */
export function openDetail() {
  const [left, id] = [shownId, openId()];
  if (id === left) return;
  shownId = id;
  document.body.classList.toggle("reading", Boolean(id));
  show(byId("detail"));
  refreshDetail();
  if (!isNarrow()) return;
  if (id) scrollTo(0, 0);
  (id ? byId("back") : document.querySelector(`#rows a[href="#${CSS.escape(left)}"]`))?.focus();
}

export async function refreshDetail() {
  const id = openId();
  const note = (text) => html("p", { class: "empty" }, text);
  const shown = /^[0-9A-Za-z-]{1,64}$/.test(id)
    ? await ask(`voicemails/${id}`).then(detail, (error) => note(`Cannot show it: ${error.message}.`))
    : note("Choose a voicemail to see its transcript and SMS.");
  if (openId() === id) show(byId("detail"), shown);
}

function toggleConfidence({ target }) {
  showsConfidence = !showsConfidence;
  target.setAttribute("aria-pressed", showsConfidence);
  refreshDetail();
}

function detail(view) {
  const { result } = view;
  const failure = view.error ?? result.error;
  return [
    html(
      "div",
      { class: "heard" },
      heading(view),
      result.delivery_detail && html("p", { class: "why" }, result.delivery_detail),
      view.stage && progress(view.stage),
      failure && html("p", { class: "failure" }, `No transcript: ${failure}.`, retryHint(view)),
      result.sms && !failure && [transcript(view), labels(view)],
      subscribersReplies(view),
      html("div", { class: "pair" }, timings(view), story(view)),
    ),
    html("div", { class: "sent" }, handset(view), result.sms && delivery(view)),
  ];
}

function heading(view) {
  const { voicemail, result } = view;
  const seconds = Math.round(result.duration ?? 0);
  const recipients = [voicemail.recipient, ...(voicemail.other_recipients ?? [])];
  const callerId = [voicemail.caller_name, voicemail.caller_number].filter(Boolean).join(" ");
  const facts = [
    !view.trial && `from ${voicemail.withheld ? "a withheld number" : callerId || "an unknown number"}`,
    view.trial ? "to the simulator" : view.reason !== "unknown_mailbox" && `to ${recipients.join(", ")}`,
    voicemail.mailbox && `mailbox ${voicemail.mailbox}`,
    seconds > 0 && `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")} long`,
    !view.trial && `called ${clock(voicemail.called_at)}`,
    `arrived ${clock(voicemail.accepted_at)}`,
  ];
  return html(
    "hgroup",
    {},
    html("h2", {}, html("bdi", {}, view.caller || "Unknown caller"), voicemailChips(view), html("code", {}, view.id)),
    html(
      "p",
      {},
      facts.filter(Boolean).map((fact) => html("bdi", {}, fact)),
    ),
  );
}

function retryHint(view) {
  const hasAudio = !view.trial && !view.story.some(({ detail }) => detail.startsWith("intake:"));
  return hasAudio && [" To send it through again: ", html("code", {}, `gistline dead-letters retry --id ${view.id}`)];
}

function progress(stage) {
  const now = STAGES.indexOf(stage);
  const step = (name, at) => html("li", { class: at < now ? "done" : at === now ? "now" : null }, name);
  return html("ol", { class: "progress" }, STAGES.map(step));
}

/** From none at 97% to the deepest at 50%, and steepest at first, where most words lie. */
const shade = (confidence) => Math.sqrt(Math.min(1, Math.max(0, (0.97 - confidence) / 0.47))).toFixed(2);

function transcript({ result, kept }) {
  const inSms = new Set(kept);
  const word = ({ text, start, confidence, doubtful }, at) => [
    html(
      "span",
      {
        class: classes("word", inSms.has(at) && "kept", doubtful && "doubtful"),
        "--doubt": shade(confidence),
        title: `${percent(confidence)} sure, at ${start.toFixed(1)} s`,
      },
      text,
    ),
    showsConfidence && html("sub", {}, `\u00a0${percent(confidence)}`),
    " ",
  ];
  const legend = [
    html("span", { class: "word kept" }, "in the SMS"),
    html("span", { class: "word" }, "left out"),
    html("span", { class: "word", "--doubt": shade(0.7) }, "less sure"),
    html("span", { class: "word doubtful" }, "doubtful"),
    html("button", { "data-key": "confidence", "aria-pressed": String(showsConfidence), click: toggleConfidence }, "Confidence"),
  ];
  const nothing = result.status === "no_speech" ? "No speech was heard." : "Speech was heard, but not understood.";
  const said = result.words.length ? result.words.map(word) : nothing;
  return section("Transcript", legend, html("p", { class: "transcript", dir: "auto" }, said));
}

const sure = (name, chances) => (chances?.[name] === undefined ? "" : ` ${percent(chances[name])}`);

/** The probability is that of the words alone, so it is given only where they decided. */
function priorityCause({ voicemail, result }) {
  if (voicemail.urgent) return ": the caller marked it urgent";
  if (result.spam) return ": likely spam";
  return sure(result.priority, result.priorities) || ": no words to judge by";
}

function labels(view) {
  const { result } = view;
  return html(
    "p",
    { class: "labels" },
    chip(`${result.priority} priority${priorityCause(view)}`, result.priority === "high" && "warn"),
    result.category && chip(result.category + sure(result.category, result.categories)),
    result.spam && chip(`likely spam ${percent(result.spam_probability ?? 1)}`, "warn"),
    result.cut_short && chip("cut short", "warn"),
    result.phones.map(({ digits, confidence, doubtful }) =>
      chip(`call ${digits}${doubtful ? "(?)" : ""} ${percent(confidence)}`, doubtful && "warn"),
    ),
  );
}

function timings({ timings, result }) {
  const spent = STAGES.filter((stage) => stage in timings).map((stage) => [stage, timings[stage]]);
  const total = spent.reduce((sum, [, seconds]) => sum + seconds, 0);
  const row = ([stage, seconds]) =>
    html(
      "tr",
      {},
      html("th", { scope: "row" }, stage),
      html("td", { class: "bar", "--share": (seconds / total).toFixed(3) }),
      html("td", {}, span(seconds)),
    );
  const speed = `${span(total)}, ${Math.round(result.duration / total)}× real time`;
  return total > 0 && section("CPU time", speed, html("table", { class: "timings" }, spent.map(row)));
}

function story(view) {
  const row = ({ at, event, detail }) =>
    html(
      "tr",
      { class: ALARMING.has(event) && "bad", title: clock(at) },
      html("td", {}, at - view.story[0].at < 0.0005 ? clock(at) : `+${span(at - view.story[0].at)}`),
      html("th", { scope: "row" }, words(event)),
      html("td", {}, detail),
    );
  return section("Story", "", html("table", { class: "story" }, view.story.map(row)));
}
