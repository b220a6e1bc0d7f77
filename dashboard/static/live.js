// Keeps the page in step with the journals. It fetches the page again and changes only what differs,
// so that focus, scrolling, typing and opened dialogues stay as the reader left them.
"use strict";

const PAUSE_MS = 500;
const pulse = document.getElementById("pulse");
const pauseButton = document.getElementById("pause");
let paused = false;
let latest = 0;
let shown = { address: location.pathname + location.search, tag: "" };

function report(words, tone) {
  if (pulse.textContent !== words) pulse.textContent = words;
  pulse.className = tone;
}

function alike(old, fresh) {
  return old.nodeName === fresh.nodeName && old.id === fresh.id;
}

// A finished dialogue that is being read stays, even after newer ones have pushed it off the page.
function beingRead(node) {
  return node.open && !node.querySelector(".badge.open");
}

function copyAttributes(old, fresh, keep) {
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if ((keep && name === "open") || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
}

// `keep` is false when the filters have changed, and the list starts afresh.
function update(old, fresh, keep) {
  if (old.isEqualNode(fresh) || old.nodeName === "INPUT" || old.nodeName === "NOSCRIPT") return;
  if (old.nodeName === "SELECT" && old === document.activeElement) return;
  if (old.nodeType !== Node.ELEMENT_NODE) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  copyAttributes(old, fresh, keep);
  const chosen = old.nodeName === "SELECT" ? old.value : null;
  const ids = new Set([...fresh.children].map((child) => child.id));
  for (const child of [...old.children]) {
    if (child.id && !ids.has(child.id) && !(keep && beingRead(child))) child.remove();
  }
  let next = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    let match = next;
    while (child.id && match && !alike(match, child)) match = match.nextSibling;
    if (match && alike(match, child)) {
      discard(next, match, keep);
      next = match.nextSibling;
      update(match, child, keep);
    } else {
      old.insertBefore(child, next);
    }
  }
  discard(next, null, keep);
  if (chosen !== null) old.value = chosen;
}

function discard(node, end, keep) {
  while (node !== end) {
    const following = node.nextSibling;
    if (!(keep && beingRead(node))) node.remove();
    node = following;
  }
}

async function refresh() {
  const turn = ++latest;
  const address = location.pathname + location.search;
  const same = address === shown.address;
  try {
    const response = await fetch(address, { headers: same && shown.tag ? { "If-None-Match": shown.tag } : {} });
    const text = await response.text();
    if (turn !== latest) return;
    if (response.status !== 304) {
      const fresh = new DOMParser().parseFromString(text, "text/html");
      for (const id of ["brand", "places", "main"]) update(document.getElementById(id), fresh.getElementById(id), same);
      document.title = fresh.title;
      shown = { address, tag: response.headers.get("ETag") };
    }
    if (!paused) report("Live", "");
  } catch {
    report("Not connected", "lost");
  }
}

async function follow() {
  if (!paused && !document.hidden) await refresh();
  setTimeout(follow, PAUSE_MS);
}

let typing;
function filter(event) {
  event.preventDefault();
  const fields = [...new FormData(document.getElementById("filters"))].filter(([, value]) => value);
  history.replaceState(null, "", location.pathname + (fields.length ? `?${new URLSearchParams(fields)}` : ""));
  clearTimeout(typing);
  typing = setTimeout(refresh, 150);
}

document.addEventListener("input", filter);
document.addEventListener("submit", filter);
pauseButton.addEventListener("click", () => {
  paused = !paused;
  latest++;
  pauseButton.textContent = paused ? "Resume" : "Pause";
  report(paused ? "Paused" : "Live", paused ? "paused" : "");
});
setTimeout(follow, PAUSE_MS);
