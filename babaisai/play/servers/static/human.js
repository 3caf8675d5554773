// The page of `eval --model human`: show a model's messages, and send back the person's reply.

import { KINDS, takeBack, wordsFor } from "./answers.js";
import { $, OFFLINE, call, element, say, store } from "./dom.js";
import { cellAt, message } from "./messages.js";

// What has not been sent yet. It outlives the tab and the server.
const saved = store(() => localStorage, `draft ${location.pathname}`);
let draft = {};
let question = null;
let cleared = "";
let isSending = false;
let lastTick = performance.now();

// A button that is truly disabled would drop the keyboard's focus.
function enable(button, isEnabled) {
  button.ariaDisabled = String(!isEnabled);
  button.tabIndex = isEnabled ? 0 : -1;
}

const ifEnabled = (action) => (event) => event.currentTarget.ariaDisabled === "true" || action(event);
const reading = () => KINDS[question.kind].read($("reply").value, question);

function show(state) {
  say("");
  $("progress").textContent = state.practice
    ? "Practice: this board does not count"
    : `Done: ${state.answered}${state.total ? ` of ${state.total}` : ""}`;
  $("news").textContent = state.news ?? "";
  if (state.messages) return pose(state);
  if (state.id) return;
  question = null;
  delete document.body.dataset.question;
  $("answer").hidden = $("earlier").hidden = true;
  $("question").replaceChildren();
  if (state.finished) return say("The run has ended, and your answers are stored. Thank you.", "good");
  say("Waiting for the next question…");
  setTimeout(refresh, 200);
}

function pose(latest) {
  question = latest;
  const shown = latest.new_instructions ? latest.messages : latest.messages.slice(-1);
  const earlier = latest.messages.slice(0, -shown.length);
  $("earlier").hidden = !earlier.length;
  $("earlier").open = false;
  $("history").replaceChildren(...earlier.map(message));
  $("question").replaceChildren(...shown.map(message));
  $("answer").hidden = false;
  document.body.dataset.question = latest.id;
  scrollTo(0, 0);

  const { hint, stepwiseHint, groups } = KINDS[latest.kind];
  $("hint").textContent = (latest.stepwise && stepwiseHint) || hint;
  const words = wordsFor(latest);
  const button = (word) => element("button", { onclick: ifEnabled(() => write(reading().add(word))) }, word);
  const group = (name) => element("fieldset", { name }, element("legend", {}, name), ...words[name].map(button));
  const hadFocus = $("choices").contains(document.activeElement);
  $("choices").replaceChildren(...groups.filter((name) => words[name].length).map(group));
  $("submit").textContent = latest.kind === "notes" ? "Continue" : "Submit";
  $("back").hidden = $("clear").hidden = !groups.length;

  draft = saved.get()?.id === latest.id ? saved.get() : { id: latest.id, text: "", seconds: 0 };
  cleared = "";
  lastTick = performance.now();
  write(draft.text);
  if (hadFocus) $("choices").querySelector("[tabindex='0']")?.focus({ preventScroll: true });
}

function write(text) {
  if (text !== $("reply").value) {
    $("reply").value = text;
    $("reply").scrollTop = $("reply").scrollHeight;
  }
  draft.text = text;
  saved.set(draft);
  const { next, isOpen, place } = reading();
  $("question").classList.toggle("placing", Boolean(place));
  for (const group of $("choices").children) {
    for (const button of group.elements) enable(button, next.includes(group.name));
  }
  enable($("submit"), question.kind === "notes" || (text.trim() !== "" && !isOpen));
  enable($("back"), text !== "");
  enable($("clear"), text !== "" || cleared !== "");
  $("clear").textContent = cleared && !text ? "Restore" : "Clear";
}

// Only the time in view counts. A long gap between ticks means that the machine slept.
function tick() {
  const seconds = (performance.now() - lastTick) / 1000;
  lastTick = performance.now();
  if (!question || document.hidden || seconds > 5) return;
  draft.seconds += seconds;
}

async function refresh() {
  try {
    show(await call("question", { showing: question?.id }));
  } catch (error) {
    say(`${error.message} Nothing is lost, and this page will go on when it is back.`, "bad");
    setTimeout(refresh, 1000);
  }
}

async function submit() {
  if (isSending || $("submit").ariaDisabled === "true") return;
  isSending = true;
  tick();
  const { id, text, seconds } = draft;
  try {
    show(await call("answer", { id, text, seconds: Math.round(seconds * 10) / 10 }));
    if (!question) saved.set(null);
  } catch (error) {
    await refresh(); // it may have been stored just before the server stopped, or from another tab
    if (question?.id === id && error.message !== OFFLINE) say(error.message, "bad");
  }
  isSending = false;
}

$("reply").oninput = () => write($("reply").value);
$("question").onclick = (event) => {
  const { place } = reading();
  const cell = place && $("question").lastChild.contains(event.target) && cellAt(event, question.tile_size);
  if (cell) write(place(cell));
};
$("back").onclick = ifEnabled(() => write(takeBack(draft.text, question.kind)));
$("clear").onclick = ifEnabled(() => {
  const restored = draft.text ? "" : cleared;
  cleared = draft.text;
  write(restored);
});
// The second click of a double one would fall on the next question.
$("submit").onclick = (event) => event.detail > 1 || submit();

addEventListener("keydown", (event) => {
  if (!question) return;
  if (event.key === "Enter" && event.repeat && !event.target.matches("textarea")) return event.preventDefault();
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    return event.repeat || submit();
  }
  if (question.kind !== "moves" || !event.key.startsWith("Arrow") || event.target.matches("textarea")) return;
  if (event.altKey || event.metaKey) return;
  event.preventDefault();
  write(reading().add(event.key.slice("Arrow".length).toLowerCase()));
});
addEventListener("pagehide", () => question && saved.set(draft));

setInterval(tick, 250);
refresh();
