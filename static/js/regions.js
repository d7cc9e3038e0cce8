// An element with data-live="setup turns" is fetched anew, from the page's own URL, on those changes.
import { isBeingEdited } from "./edits.js";
import { mergeChildren, replace } from "./patch.js";

const PAUSE_BETWEEN_FETCHES = 150;
const LONGEST_PRESS = 2000;
const lastHtml = new Map();
const stale = new Set();
let fetching = false;
let press = null;

// A button that is replaced while it is held down gets no click.
addEventListener("pointerdown", () => {
  press = new Promise((end) => {
    for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => setTimeout(end), { once: true });
    setTimeout(end, LONGEST_PRESS);
  });
});

export async function refresh(change) {
  for (const region of document.querySelectorAll(change ? `[data-live~=${change}]` : "[data-live]")) {
    stale.add(region.id);
  }
  if (fetching) return;
  fetching = true;
  try {
    while (stale.size) {
      const ids = [...stale];
      stale.clear();
      const page = await fetchPage();
      await press;
      if (page) for (const id of ids) put(document.getElementById(id), page.getElementById(id));
      await new Promise((resume) => setTimeout(resume, PAUSE_BETWEEN_FETCHES));
    }
  } finally {
    fetching = false;
  }
}

// Also the way to learn that a login has ended, which a refused socket does not tell.
export async function fetchPage() {
  const response = await fetch(location.href, { headers: { "HX-Request": "true" } }).catch(() => null);
  if ([401, 403].includes(response?.status)) location.reload();
  const html = response?.ok && (await response.text().catch(() => null));
  return html && new DOMParser().parseFromString(html, "text/html");
}

export function put(region, fresh) {
  if (!region || !fresh || isBeingEdited(region) || lastHtml.get(region.id) === fresh.outerHTML) return;
  lastHtml.set(region.id, fresh.outerHTML);
  ("keyed" in region.dataset ? mergeChildren : replace)(region, fresh);
}

export function keepInUrl(form) {
  const filled = [...new FormData(form)].filter(([, value]) => value);
  history.replaceState(null, "", `${location.pathname}${filled.length ? "?" : ""}${new URLSearchParams(filled)}`);
}
