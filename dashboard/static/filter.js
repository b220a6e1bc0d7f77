// Filters the dialogues of a private report, which has no server to ask.
"use strict";

const filters = document.getElementById("filters");
filters.addEventListener("submit", (event) => event.preventDefault());
filters.addEventListener("input", () => {
  const wanted = [...new FormData(filters)].filter(([, value]) => value.trim());
  const dialogues = [...document.querySelectorAll(".dialogue")];
  for (const dialogue of dialogues) {
    dialogue.hidden = wanted.some(([name, value]) => dialogue.dataset[name] !== value.trim());
  }
  if (dialogues.length) document.getElementById("unmatched").hidden = dialogues.some((one) => !one.hidden);
});
