// Starts the page, and keeps it fresh.

import { openDetail, refreshDetail } from "./detail.js";
import { byId } from "./dom.js";
import { openList, refreshList } from "./list.js";
import { refreshPipeline } from "./pipeline.js";
import { follow, go, wantedList } from "./place.js";
import { every, takeToken } from "./requests.js";
import { takeFiles } from "./trying.js";

const TYPING_MILLISECONDS = 250;

let typing;
byId("search").addEventListener("input", ({ target }) => {
  clearTimeout(typing);
  // Typing on is one search, so Back does not go through it letter by letter.
  const search = () => go({ tab: "All", query: target.value.trim() }, { replace: Boolean(wantedList().query) });
  typing = setTimeout(search, TYPING_MILLISECONDS);
});
byId("back").addEventListener("click", () => go({ id: "" }));
takeFiles();

follow(() => {
  takeToken();
  openList();
  openDetail();
});
every(1, refreshPipeline); // Also while the tab is hidden, as its title gives the alarm.
every(2, async () => document.hidden || refreshList());
every(2, async () => document.hidden || refreshDetail());
every(0.2, async () => document.querySelector(".progress") && refreshDetail()); // A dropped file is on its way.
