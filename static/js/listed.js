// This conversation's place in the playground's list. To fetch the page for it would cost as much as the turn.
import { refresh } from "./regions.js";
import { showTimes } from "./times.js";

const TITLE_CHARACTERS = 80;

function addRow(list, firstMessage) {
  const row = list.querySelector("template").content.firstElementChild;
  const text = firstMessage.querySelector(".bubble")?.textContent;
  const title = row.querySelector("bdi");
  if (text) title.textContent = [...text].slice(0, TITLE_CHARACTERS).join("");
  const alike = [...list.querySelectorAll("bdi")].filter((other) => other.textContent === title.textContent);
  if (alike.length) title.after(` (${alike.length + 1})`);
  for (const placeholder of list.querySelectorAll("template, :scope > p")) placeholder.remove();
  list.dataset.titled = "";
  return row;
}

export function bringToTop() {
  const list = document.getElementById("conversations");
  const said = [...document.querySelectorAll("#timeline .message.user")];
  const isNew = Boolean(list.querySelector("template"));
  const listed = "titled" in list.dataset && list.querySelector("[aria-current]");
  const isNarrowed = /[?&](q|page)=/.test(location.search);
  if (isNarrowed || !said.length || !(isNew || listed)) return refresh("listed");
  const row = listed || addRow(list, said[0]);
  row.querySelector("time").dateTime = new Date(said.at(-1).dataset.at * 1000).toISOString();
  if (row !== list.firstElementChild) list.prepend(row);
  showTimes(row);
}
