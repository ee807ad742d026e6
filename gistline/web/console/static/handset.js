// A voicemail's SMS: how the handset shows them, and what became of each part.

import { classes, html } from "./dom.js";
import { clock, plural, section, stateChip, words } from "./wording.js";

const CAPTIONS = { accepted: "awaiting a receipt since", sent: "no receipt,", held: "held since", ready: "waiting since" };

const isSms = (part) => part.channel === "sms";
const messagesOf = (parts) => [...Map.groupBy(parts.filter(isSms), (part) => part.message).values()];
const textOf = (parts) => parts.map((part) => part.text).join("");

/** The SMS as it left: one that leaves late has the time of the call in it. */
function smsOf({ result, late_sms, parts }) {
  return messagesOf(parts).some((message) => textOf(message) === late_sms.text) ? late_sms : result.sms;
}

export function handset(view) {
  const bubbles = messagesOf(view.parts).map((parts) => {
    const { state, changed_at } = parts.find((part) => part.state !== "delivered") ?? parts.at(-1);
    return bubble(textOf(parts), state, `${CAPTIONS[state] ?? words(state)} ${clock(changed_at)}`);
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
  return [
    html("p", { class: classes("bubble", state !== "delivered" && "pending"), dir: "auto" }, text),
    html("small", {}, caption),
  ];
}

export function delivery(view) {
  const sms = smsOf(view);
  const part = ({ kind, channel, position, state, attempts, route, smsc_id, error, due_at }) => {
    const facts = [
      view.parts.length > 1 && (channel === "sms" ? `${kind} part ${position}` : `${kind}, ${channel}`),
      route && `by ${route}`,
      attempts > 1 && `${attempts} tries`,
      smsc_id && `id ${smsc_id}`,
      state === "deferred" && `until ${clock(due_at)}`,
      error,
    ];
    return html("p", { class: "part" }, stateChip(state), " ", facts.filter(Boolean).join(", "));
  };
  const size = `${sms.encoding === "gsm7" ? "GSM-7" : "UCS-2"}, ${plural([...sms.text].length, "character")}`;
  const pdus = sms.pdus.map((pdu) => html("code", { class: "pdu" }, pdu));
  return section(plural(sms.pdus.length, "PDU"), size, view.parts.map(part), pdus);
}
