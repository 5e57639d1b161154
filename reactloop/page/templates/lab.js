// The browser's half of the lab's page. It follows page.js. It keeps the student's draft (see
// project.py), and sends the draft to the server with every request.

const FIELDS = ["text", "question", "source", "limit"]; // each is the id of an input
const KEY = "reactloop-draft-{{ page.project.id }}";

const tab = read("sessionStorage", "reactloop-tab") ?? String(Math.random());
write("sessionStorage", "reactloop-tab", tab);
const draft = read("sessionStorage", KEY) ?? read("localStorage", KEY) ?? {};
const isEdited = (someDraft) => someDraft.text !== someDraft.base;
const isSame = (first, second) => JSON.stringify(first) === JSON.stringify(second);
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

async function update(press) {
  const sent = structuredClone(draft);
  const answer = await post({ ...press, tab, draft: sent });
  if (!isSame(draft, sent)) {
    // The student went on meanwhile, so this answer is out of date. But a Save has happened.
    if (answer.draft.text === sent.text) draft.base = answer.draft.base;
    keepDraft();
    return { is_busy: true };
  }
  const isOpening = !byId("text");
  Object.assign(draft, answer.draft);
  keepDraft();
  show(answer.html);
  for (const field of FIELDS) {
    if (byId(field).value !== draft[field]) byId(field).value = draft[field];
  }
  for (const box of document.querySelectorAll("#switches input")) box.checked = box.defaultChecked;
  if (isOpening) scrollToRules(byId("text"));
  // New runs begin in sight, also on a tablet, where they stand below the editor.
  if (["run", "experiment"].includes(press.action)) byId("experiments").scrollIntoView();
  return answer;
}

// A textarea cannot scroll to a position in its text, so measure the text up to that position.
function scrollToRules(editor) {
  editor.value = draft.text.slice(0, editor.dataset.rulesEnd);
  const top = editor.scrollHeight - editor.clientHeight;
  editor.value = draft.text;
  editor.scrollTop = top;
}

document.addEventListener("input", ({ target }) => {
  const isSwitch = target.type === "checkbox";
  if (draft.experiment && (isSwitch || target.id === "text")) {
    // The student's own change does not inherit a switch that an experiment has set.
    Object.assign(draft, { experiment: "", rules_off: [], parts_off: [] });
  }
  if (isSwitch) {
    const others = draft[target.name].filter((value) => value !== target.value);
    draft[target.name] = target.checked ? others : [...others, target.value];
  } else if (FIELDS.includes(target.id)) {
    draft[target.id] = target.value;
  }
  keepDraft();
  sendAfter(isSwitch ? 0 : BUSY_MS);
});

document.addEventListener("keydown", (event) => {
  if (isEnter(event)) send({ action: "run" });
});

window.addEventListener("beforeunload", (event) => {
  if (isEdited(draft) && read("localStorage", KEY)?.text !== draft.text) event.preventDefault();
});

send();
