// Takes files that are dropped on the page or chosen, one after another, and says why any was refused.

import { byId, html, show } from "./dom.js";
import { go } from "./place.js";
import { ask, sleep } from "./requests.js";

const TOO_MANY_AT_ONCE = 429;
const USUAL_NOTE = byId("drop-note").textContent;

export function takeFiles() {
  byId("file").addEventListener("change", async ({ target }) => {
    const files = [...target.files];
    target.value = "";
    await tryFiles(files);
  });
  for (const name of ["dragover", "dragleave", "drop"]) {
    addEventListener(name, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      byId("drop").classList.toggle("over", name === "dragover");
      if (name === "drop") tryFiles([...event.dataTransfer.files]);
    });
  }
}

async function tryFiles(files) {
  const refusals = [];
  let shown = false;
  show(byId("refusals"));
  for (const file of files) {
    try {
      const { id } = await send(file);
      if (!shown) go({ tab: "Tried", query: "", id });
      shown = true;
    } catch (error) {
      refusals.push(`${file.name}: ${error.message}.`);
      show(byId("refusals"), refusals.map((text) => html("p", {}, text)));
    }
  }
  show(byId("drop-note"), USUAL_NOTE);
}

async function send(file) {
  const form = new FormData();
  form.append("audio", file);
  show(byId("drop-note"), `Sending ${file.name}…`);
  for (;;) {
    try {
      return await ask("drop", form);
    } catch (error) {
      if (error.status !== TOO_MANY_AT_ONCE) throw error;
      show(byId("drop-note"), `${file.name} waits for its turn…`);
      await sleep(2);
    }
  }
}
