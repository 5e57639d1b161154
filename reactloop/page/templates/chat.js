// The browser's half of the chat page. It follows page.js.

const tab = String(Math.random());
let browser = ""; // the secret by which the server knows this browser's conversation

async function update(press) {
  browser = read("localStorage", "reactloop-browser") ?? browser;
  let answer;
  try {
    answer = await post({ ...press, tab, browser });
  } finally {
    // A question that was refused, or that never arrived, goes back into the box.
    if (press.question && !answer?.is_done) {
      setQuestion(`${press.question} ${byId("question").value}`.trim());
    }
  }
  if (!read("localStorage", "reactloop-browser")) {
    browser = answer.browser;
    write("localStorage", "reactloop-browser", browser);
  }

  const log = byId("log");
  const isAtEnd = !log || log.scrollHeight - log.scrollTop - log.clientHeight < 40;
  show(answer.html);
  if (isAtEnd || press.question) byId("log").scrollTop = byId("log").scrollHeight;
  if (!log) {
    setQuestion(read("sessionStorage", "reactloop-question") ?? "");
    byId("question").focus();
  }
  return answer;
}

function setQuestion(text) {
  byId("question").value = text;
  write("sessionStorage", "reactloop-question", text);
}

// The box is emptied at once, so that the next letters begin the next question.
function ask() {
  const question = byId("question").value;
  if (!question.trim()) return;
  setQuestion("");
  send({ action: "send", question });
}

document.addEventListener("input", ({ target }) => {
  write("sessionStorage", "reactloop-question", target.value);
});

document.addEventListener("click", ({ target }) => target.id === "send" && ask());

document.addEventListener("keydown", (event) => {
  if (!isEnter(event)) return;
  event.preventDefault();
  ask();
});

send();
