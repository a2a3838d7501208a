// The server draws everything. This puts what arrives in its place, and disturbs nothing that the reader has opened,
// typed, focused or scrolled to.

let shown = Number(document.body.dataset.shown);
const READERS_OWN = ["open", "tabindex", "aria-busy"];

function parse(html) {
  const holder = document.createElement("template");
  holder.innerHTML = html;
  return holder.content;
}

// Make an element's children like those of `fresh`. A node that is still wanted stays, known by its id or its place.
function morph(old, fresh) {
  const wanted = new Set([...fresh.children].map((child) => child.id));
  const known = new Map();
  for (const child of [...old.children].filter((child) => child.id)) {
    if (wanted.has(child.id)) known.set(child.id, child);
    else child.remove();
  }
  let next = old.firstChild;
  for (const node of [...fresh.childNodes]) {
    const same = node.id ? known.get(node.id) : !next?.id && next?.nodeName === node.nodeName && next;
    while (same && next !== same && !next.id) next = drop(next);
    if (same === next) next = next.nextSibling;
    else old.insertBefore(same || node, next);
    if (same && !same.isEqualNode(node)) change(same, node);
  }
  while (next) next = drop(next);
}

function drop(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

function change(old, fresh) {
  if (old instanceof CharacterData) {
    // Appending keeps a selection in words that are still being written.
    if (fresh.data.startsWith(old.data)) old.appendData(fresh.data.slice(old.length));
    else old.data = fresh.data;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (READERS_OWN.includes(name) || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  if (!("own" in old.dataset)) morph(old, fresh);
}

function placeCard([html, after]) {
  const card = parse(html).firstElementChild;
  const old = byId(card.id);
  // Of a message that is already here, only the list of its answers can change.
  const [before, now] = [old?.querySelector(".answered"), card.querySelector(".answered")];
  if (before && now) morph(before, now);
  else if (old) old.append(now ?? "");
  else if (after) byId(after).after(card);
  else byId("cards").prepend(card);
}

// Whoever has gone to the end of the transcript stays there, unless they are reading or doing something else.
function isFollowing() {
  const isAtEnd = byId("transcript")?.hidden === false && scrollY + innerHeight > page.scrollHeight - 80;
  const isInSight = (element) => element.getBoundingClientRect().bottom > 60;
  const isHeld = () => all(".cited, #cards details[open], #ask [open], #ask:focus-within").some(isInSight);
  return isAtEnd && !isHeld() && getSelection().isCollapsed && !document.querySelector("dialog[open]");
}

function apply(update) {
  if (update.problem) {
    stream.close();
    for (const id of ["ask", "activity"]) byId(id).replaceChildren();
    return report(update.problem);
  }
  const [following, focused] = [isFollowing(), document.activeElement];
  for (const [id, html] of Object.entries(update.regions ?? {})) morph(byId(id), parse(html));
  update.cards?.forEach(placeCard);
  shown = update.shown ?? shown;
  restore();
  if (focused !== document.activeElement) focused.focus({ preventScroll: true });
  if (awaited && byId(awaited)) goToAddress();
  else if (following && (scrollY > 0 || !document.querySelector(".call"))) goToEnd();
  tick();
}

function duration(seconds) {
  const [minutes, rest] = [Math.floor(seconds / 60), Math.floor(seconds % 60)];
  const [min, s] = document.querySelector("footer").dataset.units.split(" ");
  if (minutes) return `${minutes} ${min} ${String(rest).padStart(2, "0")} ${s}`;
  return `${seconds < 10 ? seconds.toFixed(1) : rest} ${s}`;
}

function tick() {
  const since = (instant) => Math.max(0.001, Date.now() / 1000 - instant);
  if (!byId("offline").hidden) return;
  for (const clock of all("[data-since]")) clock.textContent = duration(since(clock.dataset.since));
  for (const timeline of all("[data-began]")) {
    const seconds = since(timeline.dataset.began);
    for (const lane of timeline.querySelectorAll("svg")) lane.setAttribute("viewBox", `0 0 ${seconds} 1`);
    byId("span").textContent = duration(seconds);
  }
}

// A browser keeps only six connections to one server, so a tab that is out of sight gives up its own.
let stream, retry;
function connect() {
  stream?.close();
  clearTimeout(retry);
  if (document.hidden) return;
  stream = new EventSource(`events?shown=${shown}`);
  stream.onopen = () => (byId("offline").hidden = true);
  stream.onmessage = (event) => apply(JSON.parse(event.data));
  stream.onerror = () => {
    stream.close();
    byId("offline").hidden = false;
    retry = setTimeout(connect, 2000);
  };
}

if ("shown" in document.body.dataset) {
  connect();
  setInterval(tick, 200);
  document.addEventListener("visibilitychange", connect);
}
