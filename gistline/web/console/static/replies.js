// Subscribers' replies: in their own list, and beside each of that subscriber's voicemails.

import { html } from "./dom.js";
import { go } from "./place.js";
import { chip, clock, section } from "./wording.js";

const OUTCOMES = {
  answered: "answered",
  no_keyword: "no keyword, so not answered",
  repeated: "a repeat, so not answered",
  too_many: "not answered: too many this hour",
  short_code: "not answered: from a short code",
  opted_out: "not answered: opted out",
  told_by_provider: "told by the provider",
};

const keyword = (reply) => reply.keyword && chip(reply.keyword.toUpperCase(), reply.keyword === "stop" && "warn");
const outcome = (reply) => OUTCOMES[reply.outcome] ?? reply.outcome;

/** It leads to that subscriber's voicemails. */
export const replyRow = (reply) =>
  html(
    "li",
    { "data-key": `reply ${reply.id}` },
    html(
      "button",
      { click: () => go({ tab: "All", query: reply.sender, id: "" }) },
      html("span", { class: "top" }, html("bdi", {}, reply.sender), keyword(reply)),
      html("span", { class: "middle" }, html("bdi", {}, outcome(reply)), html("time", {}, clock(reply.at))),
      html("bdi", { class: "cause" }, reply.text),
    ),
  );

export function subscribersReplies({ replies, stopped }) {
  const line = (reply) =>
    html("p", { class: "reply" }, html("bdi", {}, reply.text), html("small", {}, `${clock(reply.at)}, ${outcome(reply)}`));
  const advice = ["This number has replied STOP, and gets no texts until it replies START. Or run ", html("code", {}, "gistline opt-in NUMBER")];
  return [
    stopped && html("p", { class: "failure", "data-key": "stopped" }, advice),
    replies?.length > 0 && section("Replies from this subscriber", "newest first", replies.map(line)),
  ];
}
