// What both pages do in the browser: send a request, and show the HTML that comes back.
// Each page's own script defines `update(press)`, which makes one such request.

const BUSY_MS = 250; // between two requests while a model runs
const IDLE_MS = 1500; // and otherwise, to notice edited files and other tabs
const NO_SERVER =
  "The server does not answer. What you typed is kept. " +
  "Start `reactloop web` again, and this page will go on.";

const byId = (id) => document.getElementById(id);

// STORAGE
// sessionStorage is this tab's own, and survives a reload. localStorage is shared by all tabs, and
// outlives them. A browser may refuse both, for example inside a notebook's frame.

function read(storage, key) {
  try {
    return JSON.parse(window[storage].getItem(key));
  } catch {
    return null;
  }
}

function write(storage, key, value) {
  try {
    window[storage].setItem(key, JSON.stringify(value));
  } catch {
    // The page still works, until it is reloaded.
  }
}

// DRAWING

let shownHtml = "";

function show(html) {
  if (html === shownHtml) return;
  shownHtml = html;
  const template = document.createElement("template");
  template.innerHTML = html;
  patchChildren(byId("page"), template.content);
}

// Change only what differs, so that the rest keeps its focus, its typing and its scrolling.
function patchChildren(parent, wanted) {
  const nodes = [...wanted.childNodes];
  nodes.forEach((node, position) => {
    const old = parent.childNodes[position];
    if (!old) parent.append(node);
    else if (old.nodeName !== node.nodeName || old.id !== node.id) old.replaceWith(node);
    else if (!old.isEqualNode(node)) patch(old, node);
  });
  while (parent.childNodes.length > nodes.length) parent.lastChild.remove();
}

function patch(old, node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return old.replaceWith(node);
  for (const name of new Set([...old.getAttributeNames(), ...node.getAttributeNames()])) {
    const value = node.getAttribute(name);
    // The user opens and closes a <details>, and resizes a <textarea>.
    const isUsersOwn = name === "open" || (name === "style" && old.nodeName === "TEXTAREA");
    if (isUsersOwn || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  patchChildren(old, node);
}

// TALKING TO THE SERVER

let queue = Promise.resolve(); // one request at a time, so that the answers come in order
let timer;

async function post(request) {
  const response = await fetch("update", { method: "POST", body: JSON.stringify(request) });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

function send(press = {}) {
  queue = queue.then(async () => {
    let [wait, trouble] = [IDLE_MS, ""];
    try {
      if ((await update(press)).is_busy) wait = BUSY_MS;
    } catch (error) {
      trouble = error instanceof TypeError ? NO_SERVER : `Error: ${error.message}`;
    }
    byId("connection").textContent = trouble;
    byId("connection").hidden = !trouble;
    sendAfter(wait);
  });
  return queue;
}

function sendAfter(milliseconds) {
  clearTimeout(timer);
  timer = setTimeout(send, milliseconds);
}

// A button's data- attributes are what the server is told of the press.
document.addEventListener("click", async ({ target }) => {
  const { action, confirm: question, box } = target.dataset;
  if (!action || (question && !confirm(question))) return;
  target.setAttribute("aria-busy", "true");
  await send({ ...target.dataset, typed: byId(box)?.value });
  target.removeAttribute("aria-busy");
});

const isEnter = (event) =>
  event.target.id === "question" && event.key === "Enter" && !event.shiftKey && !event.isComposing;

// A browser slows the timers of a hidden tab down, so catch up when it is shown again.
document.addEventListener("visibilitychange", () => document.hidden || send());
window.addEventListener("pagehide", () => navigator.sendBeacon(`leave/${tab}`));
