// The graph of topics and stages, the totals, and the one sentence that says how things stand.

import { byId, classes, html, show, svg } from "./dom.js";
import { ask } from "./requests.js";
import { clock, count, plural, span } from "./wording.js";

const STEP = 142; // From one topic to the next. Each stage lies between the topic it reads and the one it writes.
const TOPIC = { top: 2, width: 130, height: 62 };
const STAGE = { top: 82, width: 104, height: 42 };
const BELOW_TOPIC = TOPIC.top + TOPIC.height;
const BESIDE_STAGE = STAGE.top + STAGE.height / 2;
const BELOW_STAGE = STAGE.top + STAGE.height;
const DEAD_LETTERS_Y = 152;
const [RIGHT, UP] = ["m-5-4l5 4l-5 4", "m-4 5l4-5l4 5"]; // Arrowheads.
const topicX = (column) => 2 + TOPIC.width / 2 + column * STEP;
const stageX = (column) => topicX(column) + STEP / 2;

const TONES = { critical: "bad", warning: "warn", notice: "warn" };

let heardAt = null;
let revealed = null;

export async function refreshPipeline() {
  try {
    const pipeline = await ask("pipeline");
    heardAt = Date.now() / 1000;
    show(byId("mode"), pipeline.mode);
    show(byId("graph"), graph(pipeline));
    show(byId("totals"), pipeline.states && totals(pipeline.states));
    announce(TONES[pipeline.severity] ?? "good", pipeline.sentence, false);
    revealTrouble();
  } catch (error) {
    if (error.status === 401) announce("warn", "Not signed in.", true);
    else announce("bad", error.message + (heardAt ? `. These figures are from ${clock(heardAt)}.` : "."), true);
  }
}

function announce(tone, sentence, stale) {
  byId("verdict").className = tone;
  show(byId("verdict"), sentence);
  byId("pipeline").classList.toggle("stale", stale);
  document.title = tone === "good" ? "Gistline" : `(!) ${sentence}`;
}

/** Where the graph is wider than the screen, scroll to a stage when its trouble begins or the screen turns. */
function revealTrouble() {
  const column = document.querySelector("#graph .column.bad") ?? document.querySelector("#graph .bottleneck");
  const frame = byId("scroller").getBoundingClientRect();
  const before = revealed;
  revealed = `${column?.dataset.stage} at ${frame.width}`;
  if (!column || revealed === before) return;
  const own = column.getBoundingClientRect();
  byId("scroller").scrollLeft += own.left + own.width / 2 - (frame.left + frame.width / 2);
}

function summed(lanes) {
  return {
    lanes,
    rate: lanes.reduce((sum, lane) => sum + lane.rate, 0),
    lag: lanes.reduce((sum, lane) => sum + lane.lag, 0),
    oldest_seconds: Math.max(0, ...lanes.map((lane) => lane.oldest_seconds)),
  };
}

function graph(pipeline) {
  const topic = (name) => pipeline.topics && summed(pipeline.topics.filter((lane) => lane.topic === name));
  const columns = pipeline.stages.map((stage) => ({ ...stage, queue: topic(stage.input) }));
  const { consumers } = columns.at(-1); // Each delivery worker runs a sender.
  columns.push({ name: "sender", input: "outbox", consumers, queue: pipeline.outbox });
  const end = columns.length - 1;
  return [
    deadLetters(end - 1, topic("dead-letters"), pipeline.dead_letters),
    columns.map(({ name, input, consumers, queue }, at) => {
      const slowest = name === pipeline.bottleneck;
      const tone = consumers === 0 ? "bad" : slowest ? "warn" : "";
      const next = columns[at + 1]?.queue;
      return svg(
        "g",
        { class: classes("column", tone, slowest && "bottleneck"), "data-stage": name },
        edge(reading(at), queue?.rate && consumers),
        at < end && edge(writing(at), next?.rate),
        topicNode(topicX(at), input, queue),
        stageNode(stageX(at), name, consumers, slowest),
      );
    }),
    edge(`M${stageX(end) + STAGE.width / 2} ${BESIDE_STAGE}h16${RIGHT}`, pipeline.outbox?.rate),
    label(stageX(end) + STAGE.width / 2 + 42, BESIDE_STAGE + 4, "name", "SMSC"),
  ];
}

const edge = (d, busy) => svg("path", { class: classes("edge", busy && "busy"), d });
const reading = (at) =>
  `M${topicX(at)} ${BELOW_TOPIC}V${BESIDE_STAGE - 8}q0 8 8 8H${stageX(at) - STAGE.width / 2 - 1}${RIGHT}`;
const writing = (at) => `M${stageX(at) + 24} ${STAGE.top}V${BELOW_TOPIC + 1}${UP}`;
const label = (x, y, kind, text) => svg("text", { x, y, class: kind }, text);
const box = (x, { top, width, height }, rx) => svg("rect", { x: x - width / 2, y: top, width, height, rx });
const perMinute = (rate) => `${count(rate * 60)}/min`;
const waiting = ({ lag, oldest_seconds }) => (lag ? `lag ${count(lag)} · ${span(oldest_seconds)}` : "no lag");

function topicNode(x, name, queue) {
  const held = queue?.held ? ` · ${count(queue.held)} held` : "";
  const lanes = queue?.lanes?.filter((lane) => lane.lane) ?? [];
  return svg(
    "g",
    { class: "topic" },
    lanes.length > 0 &&
      svg("title", {}, lanes.map((lane) => `${lane.lane}: ${perMinute(lane.rate)}, ${waiting(lane)}`).join("\n")),
    box(x, TOPIC, 6),
    label(x, TOPIC.top + 18, "name", name),
    label(x, TOPIC.top + 36, "rate", queue ? perMinute(queue.rate) + held : "?"),
    label(x, TOPIC.top + 53, classes("lag", queue?.lag && "waiting"), queue ? waiting(queue) : "?"),
  );
}

function stageNode(x, name, consumers, slowest) {
  const workers = consumers === null ? "?" : consumers ? plural(consumers, "worker") : "stopped";
  return svg(
    "g",
    { class: "stage" },
    box(x, STAGE, STAGE.height / 2),
    label(x, STAGE.top + 18, "name", name),
    label(x, STAGE.top + 33, "workers", workers),
    slowest && label(x, BELOW_STAGE + 16, "flag", "BOTTLENECK"),
  );
}

/** Any stage may write to it, and delivery reads it. `lately` leaves out those of dropped files. */
function deadLetters(delivery, queue, lately) {
  const y = DEAD_LETTERS_Y;
  const drops = Array.from({ length: delivery }, (_, at) => `M${stageX(at)} ${BELOW_STAGE}V${y}`).join("");
  const figures = [lately && `${count(lately)} lately`, queue?.lag && waiting(queue)].filter(Boolean);
  const node = { top: y - 11, width: queue?.lag ? 290 : 170, height: 22 };
  const centre = stageX(delivery) - 50 - node.width / 2;
  return svg(
    "g",
    { class: classes("dead-letters", lately && "active") },
    svg("path", { class: "edge dashed", d: `${drops}M${stageX(0)} ${y}H${centre}` }),
    edge(`M${centre} ${y}H${stageX(delivery)}V${BELOW_STAGE + 1}${UP}`),
    box(centre, node, 6),
    label(centre, y + 4, "rate", ["dead-letters", ...figures].join(" · ")),
  );
}

/** Each voicemail in the ledger is in one of them. */
function totals(states) {
  const figures = [
    ["in the ledger:", Object.values(states).reduce((sum, total) => sum + total)],
    ["in the stages", states.accepted],
    ["queued or held", states.queued],
    ["delivered", states.delivered],
    ["sent, no receipt", states.sent],
    ["failed or expired", states.failed + states.expired],
    ["withheld", states.withheld],
    ["unknown mailbox", states.unknown_mailbox],
  ];
  return figures.map(([name, total]) => html("div", {}, html("dt", {}, name), html("dd", {}, count(total))));
}
