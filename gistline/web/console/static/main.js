// Starts the page, and takes dropped files.

import { ask, byId, every, show, takeToken } from "./common.js";
import { refreshDetail } from "./detail.js";
import { drawList, openTab, refreshList } from "./list.js";
import { refreshPipeline } from "./pipeline.js";

const TYPING_MILLISECONDS = 250;
const DROP_NOTE = byId("drop-note").textContent;

function noteDrop(text, tone = "") {
  show(byId("drop-note"), text);
  byId("drop-note").className = tone;
}

async function tryFiles(files) {
  for (const file of files) {
    const form = new FormData();
    form.append("audio", file);
    noteDrop(`Sending ${file.name}…`);
    try {
      location.hash = (await ask("drop", form)).id;
      noteDrop(DROP_NOTE);
      openTab("Tried");
    } catch (error) {
      return noteDrop(`${file.name}: ${error.message}.`, "bad");
    }
  }
}

let typing;
byId("search").addEventListener("input", ({ target }) => {
  clearTimeout(typing);
  typing = setTimeout(() => openTab("All", target.value.trim()), TYPING_MILLISECONDS);
});
byId("file").addEventListener("change", async ({ target }) => {
  await tryFiles([...target.files]);
  target.value = "";
});
for (const name of ["dragover", "dragleave", "drop"]) {
  addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    byId("drop").classList.toggle("over", name === "dragover");
    if (name === "drop") tryFiles([...event.dataTransfer.files]);
  });
}
addEventListener("hashchange", () => {
  takeToken();
  drawList();
  refreshDetail();
});

takeToken();
openTab("All");
every(1, refreshPipeline); // Also while the tab is hidden, as its title gives the alarm.
every(2, async () => document.hidden || Promise.all([refreshList(), refreshDetail()]));
every(0.2, async () => document.querySelector(".progress") && refreshDetail()); // A dropped file is on its way.
