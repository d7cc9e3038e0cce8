// Sends the files that are dropped on the page, one by one, since a request holds only so much.
import { onFilesDropped } from "./forms.js";
import { refresh } from "./regions.js";

const form = document.getElementById("upload");
const list = form.querySelector("ul");
let queue = Promise.resolve();

// Gives the cause of a refusal, or nothing. Unlike fetch, this tells how much has been sent.
function send(file, bar) {
  return new Promise((end) => {
    const body = new FormData(form);
    body.append("file", file);
    const request = new XMLHttpRequest();
    request.upload.addEventListener("progress", ({ loaded, total }) => (bar.value = loaded / total));
    request.addEventListener("loadend", () => {
      const isText = request.getResponseHeader("Content-Type")?.startsWith("text/plain");
      if (request.status === 204) end("");
      else end(isText ? request.responseText : form.dataset.failed);
    });
    request.open("POST", form.action);
    request.setRequestHeader("HX-Request", "true");
    request.send(body);
  });
}

function add(files) {
  for (const old of list.querySelectorAll(".bad")) old.remove();
  for (const file of files) {
    const row = document.createElement("li");
    const bar = Object.assign(document.createElement("progress"), { value: 0, ariaLabel: file.name });
    row.append(file.name, bar);
    list.append(row);
    queue = queue.then(async () => {
      const cause = file.size > Number(form.dataset.largest) ? form.dataset.tooLarge : await send(file, bar);
      if (cause) Object.assign(row, { className: "note bad", textContent: `${file.name}: ${cause}` });
      else row.remove();
      refresh(form.dataset.changes ?? "knowledge");
    });
  }
}

form.addEventListener("change", ({ target }) => {
  add([...target.files]);
  target.value = "";
});

onFilesDropped(form, add);
