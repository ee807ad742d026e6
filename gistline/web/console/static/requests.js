// Asks `gistline serve`, with the token of a sign-in link if there was one.

import { byId } from "./dom.js";

/** Keep the token of a sign-in link, and take it out of the address. A cookie would go to every port of this host. */
export function takeToken() {
  const [, token] = location.hash.match(/^#token=(.*)$/) ?? [];
  if (token === undefined) return;
  localStorage.setItem("token", encodeURIComponent(token));
  history.replaceState(null, "", location.pathname);
}

/** GET, or POST if there is a body. Throws an Error that can be shown, with the `status` of any answer. */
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
  if (token === localStorage.getItem("token")) noteSignIn(response.status !== 401, token);
  const answer = await response.json().catch(() => ({}));
  if (response.ok) return answer;
  const error = new Error(answer.error ?? `gistline serve answered ${response.status}`);
  throw Object.assign(error, { status: response.status });
}

function noteSignIn(admitted, token) {
  document.body.classList.toggle("signed-out", !admitted);
  if (admitted || !token) return;
  localStorage.removeItem("token");
  byId("wrong-token").hidden = false;
}

export const sleep = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));

/** Run `step` now, and again that long after each time it ends. */
export async function every(seconds, step) {
  for (;;) {
    await step().catch(reportError);
    await sleep(seconds);
  }
}
