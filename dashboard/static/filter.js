// Filters a report's rows and dialogues, since it has no server to ask, and unfolds its rows for print.
"use strict";

const plain = (text) => text.normalize("NFKD").replace(/[\p{M}\u2068\u2069]/gu, "").toLowerCase().trim();
const unfold = (part) => part.querySelectorAll("details.more").forEach((one) => (one.open = true));

function matches(row, [name, value]) {
  if (name === "words") return plain(row.textContent).includes(plain(value));
  return name === "task" ? plain(row.dataset.task) === plain(value) : row.dataset[name] === value;
}

function apply(form) {
  const article = form.closest("article");
  const wanted = [...new FormData(form)].filter(([, value]) => value.trim());
  const rows = [...article.querySelectorAll("[data-seeker]")];
  for (const row of rows) row.hidden = !wanted.every((field) => matches(row, field));
  if (wanted.length) unfold(article);
  const notice = article.querySelector(".filtered");
  const count = rows.filter((row) => !row.hidden).length;
  notice.hidden = !wanted.length;
  notice.textContent = `Filtered by ${wanted.map(([name, value]) => `${name}: ${value}`).join(", ")}. ${count} of ${rows.length} ${notice.dataset.rest}`;
}

for (const form of document.forms) {
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", () => apply(form));
  addEventListener("pageshow", () => apply(form));
}
addEventListener("beforeprint", () => unfold(document));
