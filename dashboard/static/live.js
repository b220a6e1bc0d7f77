// Keeps the page in step with the journals. It fetches the page again, and Idiomorph changes only what
// differs, so that focus, typing and opened dialogues stay as the reader left them.
"use strict";

const PAUSE_MS = 500;
const PATIENCE_MS = 5000;
const GIVE_UP_MS = 30000;
const byId = (id) => document.getElementById(id);
const here = () => location.pathname + location.search;
let latest = 0;
let shown = { address: here(), tag: "", time: new Date() };
let paused = sessionStorage.getItem("paused") === "yes";

function report(lost) {
  const state = lost ? "lost" : paused ? "paused" : "";
  const time = shown.time.toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
  const [word, warning] = {
    lost: ["Not connected", `Not connected: this page can't reach its server. It shows how things stood at ${time}.`],
    paused: ["Paused", `Paused. This page shows how things stood at ${time}.`],
    "": ["Live", ""],
  }[state];
  document.body.dataset.state = byId("pulse").className = byId("warning").className = state;
  for (const [id, text] of [["pulse", word], ["warning", warning], ["pause", paused ? "Resume" : "Pause"]]) {
    if (byId(id).textContent !== text) byId(id).textContent = text;
  }
  document.title = (lost ? "Not connected · " : "") + document.title.replace(/^Not connected · /, "");
}

function onScreen(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

// `same` is false when the filters have changed, and the list starts afresh.
function update(fresh, same) {
  const reading = [document.activeElement.closest("#view tr[id], #view details[id]"), ...document.querySelectorAll("#view details[open]")];
  const anchor = same && reading.find((element) => element && onScreen(element));
  const top = anchor && anchor.getBoundingClientRect().top;
  const callbacks = {
    beforeAttributeUpdated: (name) => !(same && name === "open"),
    beforeNodeMorphed: (old, node) => !(old.isEqualNode(node) || old.matches?.("input, select:focus")),
    beforeNodeRemoved(node) {
      if (!(same && node.matches?.("tr[id], details[id]") && node.contains(document.activeElement))) return true;
      node.classList.add("gone"); // it has left the list, but taking it away would take the focus too
      return false;
    },
  };
  for (const id of ["brand", "places", "main"]) {
    Idiomorph.morph(byId(id), [...fresh.getElementById(id).childNodes], { morphStyle: "innerHTML", callbacks });
  }
  document.body.style.minHeight = "";
  if (anchor?.isConnected) {
    const scroll = scrollY + anchor.getBoundingClientRect().top - top;
    document.body.style.minHeight = `${scroll + innerHeight}px`; // it may have reached the end of the page
    scrollTo(scrollX, scroll);
  }
  document.title = fresh.title;
}

// The server goes on listing the dialogues that are open here, even once the filters would drop them.
function opened() {
  return [...document.querySelectorAll("#found details[open][data-key]")].map((one) => one.dataset.key).join(" ");
}

async function refresh() {
  const turn = ++latest;
  const address = here();
  const same = address === shown.address;
  const keep = same ? opened() : "";
  const url = new URL(address, location);
  if (keep) url.searchParams.set("keep", keep.slice(0, 4000));
  const slow = setTimeout(() => turn === latest && report(true), PATIENCE_MS);
  try {
    const headers = same && shown.tag ? { "If-None-Match": shown.tag } : {};
    const response = await fetch(url, { headers, signal: AbortSignal.timeout(GIVE_UP_MS) });
    const text = await response.text();
    if (turn !== latest || (same && keep !== opened())) return;
    if (response.status !== 304) update(new DOMParser().parseFromString(text, "text/html"), same);
    shown = { address, tag: response.headers.get("ETag"), time: new Date() };
    report(false);
  } catch {
    if (turn === latest) report(true);
  } finally {
    clearTimeout(slow);
  }
}

async function follow() {
  if (!paused && !document.hidden) await refresh();
  setTimeout(follow, PAUSE_MS);
}

let typing;
function filter(event) {
  event.preventDefault();
  const fields = [...new FormData(byId("filters"))].filter(([, value]) => value);
  history.replaceState(null, "", location.pathname + (fields.length ? `?${new URLSearchParams(fields)}` : ""));
  clearTimeout(typing);
  typing = setTimeout(refresh, 150);
}

// After Back or Forward the address is the truth, whatever the browser has put in the controls.
function restore() {
  const wanted = new URLSearchParams(location.search);
  for (const control of byId("filters")?.elements ?? []) control.value = wanted.get(control.name) ?? "";
  paused = sessionStorage.getItem("paused") === "yes";
  if (here() !== shown.address) refresh();
  else if (document.body.dataset.state !== "lost") report(false);
}

document.addEventListener("input", filter);
document.addEventListener("submit", filter);
addEventListener("popstate", restore);
addEventListener("pageshow", restore);
byId("pause").addEventListener("click", () => {
  paused = !paused;
  sessionStorage.setItem("paused", paused ? "yes" : "");
  latest++;
  report(!paused && document.body.dataset.state === "lost");
});
setTimeout(follow, PAUSE_MS);
