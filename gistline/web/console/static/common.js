// Elements, figures and requests. Strings become text nodes: nothing in the console is ever parsed as HTML.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) =>
  children.flat(Infinity).filter((child) => child !== false && child != null && child !== "");

export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
export const byId = (id) => document.getElementById(id);
export const classes = (...names) => names.filter(Boolean).join(" ");

/** Replace what an element holds, unless nothing would change: that keeps selection, focus and tooltips. */
export function show(parent, ...children) {
  const next = present(children).map((child) => (typeof child === "string" ? new Text(child) : child));
  const old = [...parent.childNodes];
  if (next.length !== old.length || next.some((node, at) => !node.isEqualNode(old[at])))
    parent.replaceChildren(...next);
}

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

const TONES = { delivered: "good", sent: "good", failed: "bad", expired: "bad", unknown: "warn", deferred: "warn" };
export const chip = (text, tone) => html("span", { class: classes("chip", tone) }, text);
export const stateChip = (state, text = state) => chip(text, TONES[state]);

export function voicemailChips({ state, reason, notice }) {
  const text = (state === "accepted" ? "in the stages" : state) + (reason ? `: ${words(reason)}` : "");
  return [notice && chip("notice only", "warn"), stateChip(state, text)];
}

/** Keep the token of a sign-in link, and take it out of the address. A cookie would go to every port of this host. */
export function takeToken() {
  const [, token] = location.hash.match(/^#token=([\w-]+)$/) ?? [];
  if (!token) return;
  localStorage.setItem("token", token);
  history.replaceState(null, "", location.pathname);
}

/** GET, or POST if there is a body. Throws an Error that can be shown. */
export async function ask(path, body) {
  const isFile = body instanceof FormData;
  const options = body ? { method: "POST", body: isFile ? body : JSON.stringify(body) } : {};
  const token = localStorage.getItem("token");
  if (token) options.headers = { Authorization: `Bearer ${token}` };
  // Not a relative URL: fetch refuses one on a page that was opened with a password in its address.
  const url = new URL(`console/${path}`, location.origin + location.pathname);
  const response = await fetch(url, { ...options, signal: isFile ? null : AbortSignal.timeout(20_000) }).catch(() => {
    throw new Error("gistline serve does not answer");
  });
  if (response.status === 401 && token === localStorage.getItem("token")) localStorage.removeItem("token");
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(answer.error ?? `gistline serve answered ${response.status}`);
  return answer;
}

/** Run `step` now, and again that long after each time it ends. */
export async function every(seconds, step) {
  for (;;) {
    await step().catch(reportError);
    await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
  }
}
