// The browser's half of the lab's page. It keeps the student's draft (see lab/draft.py), sends
// the draft to the server with every request, and shows the HTML that comes back.

const BUSY_MS = 250; // between two requests while a model runs
const IDLE_MS = 1500; // and otherwise, to notice edited files
const FIELDS = ["text", "question", "source", "limit"]; // each is the id of an input
const KEY = `reactloop-draft-${document.body.dataset.folder}`;
const NO_SERVER =
  "The server does not answer. Your edit is kept in this browser. " +
  "Start `reactloop web` again, and this page will go on.";

const byId = (id) => document.getElementById(id);

// KEEPING THE DRAFT
// sessionStorage is this tab's own, and survives a reload. localStorage outlives the tab, and a
// new tab starts from it. A browser may refuse both, for example inside a notebook's frame.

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
    // The warning on leaving the page, below, then protects the edit.
  }
}

const tab = read("sessionStorage", "reactloop-tab") ?? String(Math.random());
write("sessionStorage", "reactloop-tab", tab);
const draft = read("sessionStorage", KEY) ?? read("localStorage", KEY) ?? {};
const isEdited = (someDraft) => someDraft.text !== someDraft.base;
let keptText = draft.text; // the editor's text, when this tab last kept its draft

function keepDraft() {
  write("sessionStorage", KEY, draft);
  // Another tab's unsaved typing gives way only to newer typing.
  const stored = read("localStorage", KEY);
  const isOtherTabsEdit = stored && isEdited(stored) && stored.text !== keptText;
  const isNewTyping = isEdited(draft) && draft.text !== keptText;
  if (isNewTyping || !isOtherTabsEdit) write("localStorage", KEY, draft);
  keptText = draft.text;
}

// DRAWING

function showDraft() {
  for (const field of FIELDS) {
    const value = draft[field] ?? "";
    if (byId(field).value !== value) byId(field).value = value;
  }
  for (const box of document.querySelectorAll("#switches input")) {
    box.checked = !box.disabled && !draft[box.name].includes(box.value);
  }
}

// Replace only the blocks that changed, so that the others keep their focus and selection.
function showBlocks(region, blocks) {
  blocks.forEach((html, position) => {
    const old = region.children[position];
    if (old?.sourceHtml === html) return;
    const template = document.createElement("template");
    template.innerHTML = html;
    const block = template.content.firstElementChild;
    block.sourceHtml = html;
    if (old?.dataset.key && old.dataset.key === block.dataset.key) keepOpenParts(old, block);
    if (old) old.replaceWith(block);
    else region.append(block);
  });
  while (region.children.length > blocks.length) region.lastElementChild.remove();
}

// A step that is drawn again keeps what the student has opened in it, or typed there.
function keepOpenParts(oldStep, newStep) {
  for (const part of oldStep.querySelectorAll("details[open]")) {
    newStep.querySelector(`details.${part.className}`)?.replaceWith(part);
  }
}

// TALKING TO THE SERVER

let versions = {};
let queue = Promise.resolve(); // one request at a time, so that the answers come in order
let timer;

function send(action = null) {
  queue = queue.then(() => update(action));
}

async function update(action) {
  clearTimeout(timer);
  const sent = structuredClone(draft);
  let wait = IDLE_MS;
  try {
    const body = JSON.stringify({ tab, draft: sent, action, versions });
    const response = await fetch("update", { method: "POST", body });
    if (!response.ok) throw new Error(await response.text());
    const answer = await response.json();
    takeAnswer(sent, answer);
    if (answer.is_busy) wait = BUSY_MS;
    showTrouble("");
  } catch (error) {
    showTrouble(error instanceof TypeError ? NO_SERVER : `Error: ${error.message}`);
  }
  clearTimeout(timer);
  timer = setTimeout(send, wait);
}

function takeAnswer(sent, answer) {
  // The server may change the draft, but never over what the student did in the meantime.
  if (JSON.stringify(draft) === JSON.stringify(sent)) Object.assign(draft, answer.draft);
  keepDraft();
  for (const [id, blocks] of Object.entries(answer.regions)) showBlocks(byId(id), blocks);
  versions = answer.versions;
  showDraft();
  byId("page").disabled = false;
}

function showTrouble(text) {
  byId("connection").textContent = text;
  byId("connection").hidden = !text;
  byId("status").hidden = Boolean(text); // it may no longer be true
}

// WHAT THE STUDENT DOES

document.addEventListener("input", ({ target }) => {
  if (target.type === "checkbox") {
    const others = draft[target.name].filter((value) => value !== target.value);
    draft[target.name] = target.checked ? others : [...others, target.value];
  } else if (FIELDS.includes(target.id)) {
    draft[target.id] = target.value;
  }
  keepDraft();
  clearTimeout(timer);
  timer = setTimeout(send, BUSY_MS);
});

document.addEventListener("click", ({ target }) => {
  const { name, confirm: question } = target.dataset;
  if (!name || (question && !confirm(question))) return;
  const panel = target.closest("[data-panel]")?.dataset.panel;
  const observation = target.closest(".fork")?.querySelector("textarea").value;
  send({ ...target.dataset, panel, observation });
});

byId("question").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.isComposing) send({ name: "run" });
});

window.addEventListener("beforeunload", (event) => {
  if (isEdited(draft) && read("localStorage", KEY)?.text !== draft.text) event.preventDefault();
});

// A tab that is closed or reloaded ends its run.
window.addEventListener("pagehide", () => navigator.sendBeacon("leave", tab));

showDraft();
send();
