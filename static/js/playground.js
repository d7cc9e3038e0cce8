import "./composer.js";
import { bringToTop } from "./listed.js";
import { parse } from "./patch.js";
import { keepInUrl, put, refresh } from "./regions.js";
import { frames } from "./socket.js";
import { keepOnly, showDraft, showItem } from "./timeline.js";

const NEAR_THE_END = 80;
const STALLED_MILLISECONDS = 15000;
const byId = (id) => document.getElementById(id);
const scroller = byId("scroller");
const acting = byId("acting");
const reloaded = byId("reloaded");
let stalling;

// "Try again" is offered once a turn has shown no progress for a while.
function noteProgress() {
  byId("stalled").hidden = true;
  clearTimeout(stalling);
  stalling = setTimeout(() => (byId("stalled").hidden = false), STALLED_MILLISECONDS);
}

frames.addEventListener("frame", ({ detail: frame }) => {
  if (frame.whole) {
    keepOnly(frame.items);
    byId("cut").hidden = !frame.cut;
  }
  if (frame.items?.length) byId("welcome").hidden = true;
  frame.items?.forEach(showItem);
  if ("draft" in frame) showDraft(frame.draft);
  if (frame.trace) byId("trace").innerHTML = frame.trace;
  if ("running" in frame) byId("stop").hidden = byId("working").hidden = !frame.running;
  if ("running" in frame || "draft" in frame) noteProgress();
  if (frame.changed === "turns") {
    frame.offer ? put(byId("offer"), parse(frame.offer)) : refresh("offer");
    byId("manage").hidden = false;
    bringToTop();
  }
  if (frame.reloaded) reloaded.innerHTML = frame.reloaded;
});

reloaded.addEventListener("click", ({ target }) => {
  if (!target.closest("button")) return;
  reloaded.replaceChildren();
  byId("composer").elements.text.focus();
});
// Word of a failed reload stays, since the next answer still comes from the old code.
byId("composer").addEventListener("sending", () => reloaded.querySelector(".good")?.remove());

// The chat follows what is new, unless the reader has scrolled up.
let following = true;
let lastTop = 0;
const follow = () => following && byId("welcome").hidden && scroller.scrollTo(0, scroller.scrollHeight);
scroller.addEventListener("scroll", () => {
  const atTheEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_THE_END;
  following = atTheEnd || (following && scroller.scrollTop >= lastTop);
  lastTop = scroller.scrollTop;
});
const sizes = new ResizeObserver(follow);
sizes.observe(scroller);
sizes.observe(scroller.firstElementChild);
byId("composer").addEventListener("sending", () => (following = true));

// Another platform or chat type is another stream. Another sender or level is the same one.
acting.addEventListener("change", ({ target }) => {
  if (target.name === "sender" || target.name === "level") {
    acting.elements.sender.value ||= acting.elements.sender.placeholder;
    keepInUrl(acting);
    refresh("acting");
  } else if (target.matches("select") && !target.value) {
    const name = byId("other-platform").querySelector("input");
    byId("other-platform").hidden = name.disabled = false;
    name.focus();
  } else acting.requestSubmit();
});

// After Back, or a choice that was never finished, the bar could name another place than messages go to.
function showThisPlace() {
  for (const select of acting.querySelectorAll("select:not([data-who])")) {
    select.value = byId("composer").elements[select.name].value;
  }
  byId("other-platform").hidden = byId("other-platform").querySelector("input").disabled = true;
}
addEventListener("pageshow", ({ persisted }) => persisted && showThisPlace());
byId("composer").addEventListener("sending", showThisPlace);

byId("search").addEventListener("input", () => {
  keepInUrl(acting);
  refresh("filters");
});
