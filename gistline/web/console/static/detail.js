// One voicemail: what was heard, what was made of it, and what became of its SMS. The address names it, as #id.

import {
  ask,
  byId,
  chip,
  classes,
  clock,
  html,
  percent,
  plural,
  show,
  span,
  stateChip,
  voicemailChips,
  words,
} from "./common.js";

const STAGES = ["chunking", "features", "decoding", "confidence", "summary", "category", "sms", "delivery"];
const ALARMING = new Set(["dead_letter", "failed", "expired", "overdue", "unanswered", "outcome_unknown"]);

export async function refreshDetail() {
  const id = location.hash.slice(1);
  const note = (text) => html("p", { class: "empty" }, text);
  const shown = /^[0-9A-Za-z-]{1,64}$/.test(id)
    ? await ask(`voicemails/${id}`).then(detail, (error) => note(`Cannot show it: ${error.message}.`))
    : note("Choose a voicemail to see its transcript and SMS.");
  if (location.hash.slice(1) === id) show(byId("detail"), shown);
}

const section = (title, aside, ...body) => html("section", {}, html("h3", {}, title, html("small", {}, aside)), body);

function detail(view) {
  const { result } = view;
  const failure = view.error ?? result.error;
  return [
    html(
      "div",
      { class: "heard" },
      heading(view),
      view.stage && progress(view.stage),
      failure && html("p", { class: "failure" }, `No transcript: ${failure}.`, retryHint(view)),
      result.sms && !failure && [transcript(view), labels(result)],
      html("div", { class: "pair" }, timings(view), story(view)),
    ),
    html("div", { class: "sent" }, handset(view), result.sms && delivery(view)),
  ];
}

function heading(view) {
  const { voicemail, result } = view;
  const seconds = Math.round(result.duration ?? 0);
  const callerId = [voicemail.caller_name, voicemail.caller_number].filter(Boolean).join(" ");
  const facts = [
    !view.trial && `from ${voicemail.withheld ? "a withheld number" : callerId || "an unknown number"}`,
    view.trial ? "to the simulator" : `to ${voicemail.recipient}`,
    voicemail.mailbox && `mailbox ${voicemail.mailbox}`,
    seconds > 0 && `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`,
    clock(voicemail.called_at),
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
    " ",
  ];
  const legend = [
    html("span", { class: "word kept" }, "in the SMS"),
    html("span", { class: "word" }, "left out"),
    html("span", { class: "word", "--doubt": shade(0.7) }, "less sure"),
    html("span", { class: "word doubtful" }, "doubtful"),
  ];
  const nothing = result.status === "no_speech" ? "No speech was heard." : "Speech was heard, but not understood.";
  const said = result.words.length ? result.words.map(word) : nothing;
  return section("Transcript", legend, html("p", { class: "transcript", dir: "auto" }, said));
}

function labels(result) {
  const sure = (name, chances) => (chances?.[name] === undefined ? "" : ` ${percent(chances[name])}`);
  return html(
    "p",
    { class: "labels" },
    chip(
      `${result.priority} priority${sure(result.priority, result.priorities)}`,
      result.priority === "high" && "warn",
    ),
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
      html("th", {}, stage),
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
      html("th", {}, words(event)),
      html("td", {}, detail),
    );
  return section("Story", "", html("table", { class: "story" }, view.story.map(row)));
}

/** The SMS as it left: one that leaves late has the time of the call in it. */
function smsOf({ result, late_sms, parts }) {
  const left = parts.filter((part) => part.kind === parts.at(-1).kind);
  return left.map((part) => part.text).join("") === late_sms.text ? late_sms : result.sms;
}

function handset(view) {
  const bubbles = [...Map.groupBy(view.parts, (part) => part.kind).values()].map((parts) => {
    const { state, changed_at } = parts.find((part) => part.state !== "delivered") ?? parts.at(-1);
    return bubble(parts.map((part) => part.text).join(""), state, `${state} ${clock(changed_at)}`);
  });
  const unsent = view.result.sms
    ? bubble(view.result.sms.text, "unsent", "not sent")
    : html("small", {}, view.state === "accepted" ? "Nothing yet" : "No SMS");
  return html(
    "figure",
    { class: "handset" },
    html("figcaption", {}, view.trial ? "Simulated handset" : view.recipient),
    bubbles.length ? bubbles : unsent,
  );
}

function bubble(text, state, caption) {
  const arrived = state === "delivered" || state === "sent";
  return [
    html("p", { class: classes("bubble", !arrived && "pending"), dir: "auto" }, text),
    html("small", {}, caption),
  ];
}

function delivery(view) {
  const sms = smsOf(view);
  const part = ({ kind, position, state, attempts, route, smsc_id, error, due_at }) => {
    const facts = [
      view.parts.length > 1 && `${kind} part ${position}`,
      route && `by ${route}`,
      attempts > 1 && `${attempts} tries`,
      smsc_id && `id ${smsc_id}`,
      (state === "held" || state === "deferred") && `until ${clock(due_at)}`,
      error,
    ];
    return html("p", { class: "part" }, stateChip(state), " ", facts.filter(Boolean).join(", "));
  };
  const size = `${sms.encoding === "gsm7" ? "GSM-7" : "UCS-2"}, ${plural([...sms.text].length, "character")}`;
  const pdus = sms.pdus.map((pdu) => html("code", { class: "pdu" }, pdu));
  return section(plural(sms.pdus.length, "PDU"), size, view.parts.map(part), pdus);
}
