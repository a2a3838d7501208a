// Where the reader is: the panels, links within the page, Back, and the lines behind a citation.
"use strict";

const byId = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const page = document.documentElement;
const placesByPanel = new Map();
const linksByStep = new Map(); // The link that was followed from each entry of the history.
let awaited = null; // The id that the address or the history names, while it has not arrived yet.

const shownPanel = () => document.querySelector(".panel:not([hidden])");
const tabsAt = () => byId("tabs").getBoundingClientRect().top;

function showPanel(panel) {
  for (const other of all(".panel")) other.hidden = other !== panel;
  for (const tab of all("nav a")) tab.ariaCurrent = tab.hash === `#${panel.id}` ? "page" : null;
  byId("latest").hidden = panel.id !== "transcript";
}

// A message gets its true height only once it is near the screen, so a place has to be sought for a few frames.
let nextFrame;
function keepScrolled(scroll, frames = 10) {
  cancelAnimationFrame(nextFrame);
  scroll();
  nextFrame = frames && requestAnimationFrame(() => keepScrolled(scroll, frames - 1));
}

// A place is an element and its height on the screen, which stays true when something is added above it.
function placeNow(near = document.elementFromPoint(innerWidth / 2, innerHeight / 3)) {
  const anchor = near?.closest("main [id]:not(.unfinished)") ?? shownPanel();
  return { panel: shownPanel().id, id: anchor.id, top: anchor.getBoundingClientRect().top };
}

function returnTo({ panel, id, top }) {
  showPanel(byId(panel));
  const anchor = byId(id);
  if (anchor) keepScrolled(() => scrollBy(0, anchor.getBoundingClientRect().top - top));
  else awaited = id;
}

function remember(near) {
  const place = placeNow(near);
  placesByPanel.set(place.panel, tabsAt() > 0 ? null : place);
  history.replaceState({ step: history.state?.step ?? Math.random(), place }, "");
}

function reveal(target) {
  for (let fold = target; (fold = fold.closest("details")); fold = fold.parentElement) fold.open = true;
  if (target.id === "overview") showPanel(byId("result"));
  if (target.closest("article") && !target.matches("details")) (target.closest("li") ?? target).classList.add("cited");
  const focused = target.matches("details") ? target.firstElementChild : target;
  if (focused.tabIndex < 0) focused.tabIndex = -1;
  focused.focus({ preventScroll: true });
  keepScrolled(() => (target.id === "overview" ? scrollTo(0, 0) : target.scrollIntoView()));
}

function goToAddress() {
  const id = decodeURIComponent(location.hash.slice(1)) || document.querySelector("main").dataset.first;
  const target = byId(id);
  const first = byId(target ? document.querySelector("main").dataset.first : "transcript");
  const isFresh = all(".panel:not([hidden])").length > 1;
  awaited = target ? null : id;
  for (const marked of all(".cited")) marked.classList.remove("cited");
  showPanel(target?.closest(".panel") ?? (target && !isFresh ? shownPanel() : first));
  if (history.state?.place) {
    returnTo(history.state.place);
    linksByStep.get(history.state.step)?.focus({ preventScroll: true });
  } else if (target && !target.matches(".panel")) reveal(target);
}

function follow(link, hash) {
  remember(link.closest("main :not(nav) > a") ?? undefined);
  linksByStep.set(history.state.step, link);
  const seesTop = tabsAt() > 0 && tabsAt() < innerHeight / 2;
  history.pushState(null, "", hash);
  goToAddress();
  const panel = byId(hash.slice(1));
  if (!panel?.matches(".panel")) return;
  // A tab leads to where its panel was left. Otherwise the top stays in sight, if that leaves the panel room.
  const isTab = link.closest("nav");
  if (isTab && placesByPanel.get(panel.id)) returnTo(placesByPanel.get(panel.id));
  else if (isTab && seesTop) cancelAnimationFrame(nextFrame);
  else keepScrolled(() => scrollBy(0, tabsAt()), 0);
}

const goToEnd = () => keepScrolled(() => scrollTo(0, page.scrollHeight));

function followNewest() {
  remember();
  history.pushState(null, "", "#transcript");
  goToAddress();
  goToEnd();
}

async function openLines(link) {
  const [dialog, lines] = [byId("lines"), byId("lines").lastElementChild];
  if (link.hash) lines.innerHTML = byId(decodeURIComponent(link.hash.slice(1))).innerHTML;
  else {
    const { ok, text } = await request(link.href);
    if (!ok) return report(text);
    lines.innerHTML = text;
  }
  dialog.showModal();
  lines.querySelector(".marked")?.scrollIntoView({ block: "center" });
}

function save({ save: download, text }) {
  const href = URL.createObjectURL(new Blob([JSON.parse(text)]));
  Object.assign(document.createElement("a"), { href, download }).click();
}

function onClick(event) {
  const control = event.target.closest("a, button");
  const href = control?.getAttribute("href");
  if (control?.matches("a.place")) openLines(control);
  else if (href?.startsWith("#") && !(event.ctrlKey || event.metaKey)) follow(control, href);
  else if (control?.matches("[data-close]")) control.closest("dialog").close(control.dataset.close);
  else if (control?.matches("[data-save]")) save(control.dataset);
  else if (control?.id === "latest") followNewest();
  else return;
  event.preventDefault();
}

function unfoldForPrint() {
  const folded = all("details:not([open], [data-prompt])");
  for (const fold of folded) fold.open = true;
  addEventListener("afterprint", () => folded.forEach((fold) => (fold.open = false)), { once: true });
}

if (byId("cards")) {
  let resting;
  history.scrollRestoration = "manual";
  goToAddress();
  addEventListener("popstate", goToAddress);
  addEventListener("click", onClick);
  addEventListener("beforeprint", unfoldForPrint);
  addEventListener("scroll", () => {
    clearTimeout(resting);
    resting = setTimeout(() => awaited || remember(), 200);
  });
  // Once the reader acts, the page stops seeking: a button that moves while it is pressed loses the click.
  for (const gesture of ["wheel", "touchmove", "pointerdown", "keydown"]) {
    addEventListener(gesture, () => (cancelAnimationFrame(nextFrame), (awaited = null)), { passive: true });
  }
}
