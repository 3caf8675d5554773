// The page of `eval --model human`: show a model's messages, and send back the person's reply.

import { KINDS, itemsIn, textOf, wordsFor } from "./answers.js";
import { $, OFFLINE, call, element, offerZoom, prose, say, store } from "./dom.js";
import { cellAt, message } from "./messages.js";

// What has not been sent yet. It outlives the tab and the server.
const saved = store(() => localStorage, `draft ${location.pathname}`);
let draft = {};
let question = null;
let selected = -1; // the item of the answer at which clicks add words and take them back
let cleared = "";
let isSending = false;
let lastTick = performance.now();

// A button that is truly disabled would drop the keyboard's focus.
function enable(button, isEnabled) {
  button.ariaDisabled = String(!isEnabled);
  button.tabIndex = isEnabled ? 0 : -1;
}

const ifEnabled = (action) => (event) => event.currentTarget.ariaDisabled === "true" || action(event);
const reading = () => KINDS[question.kind].read(itemsIn(draft.text), selected, question);

// On a phone, the answer's panel keeps off the instructions until the last board comes into view.
const watcher = new IntersectionObserver((seen) => $("answer").classList.toggle("waiting", !seen.at(-1).isIntersecting));

function show(state) {
  say("");
  $("progress").textContent = state.practice
    ? "Practice: this board does not count"
    : `Done: ${state.answered}${state.total ? ` of ${state.total}` : ""}`;
  $("news").replaceChildren(...prose(state.news ?? "").filter(Boolean));
  if (state.messages) return pose(state);
  if (state.id) return;
  question = null;
  delete document.body.dataset.question;
  $("answer").hidden = $("earlier").hidden = $("notice").hidden = true;
  $("question").replaceChildren();
  if (state.finished) return say("The run has ended, and your answers are stored. Thank you.", "good");
  say("Waiting for the next question…");
  setTimeout(refresh, 200);
}

function pose(latest) {
  question = latest;
  const shown = latest.new_instructions ? latest.messages : latest.messages.slice(-1);
  const earlier = latest.messages.slice(0, -shown.length);
  const drawn = (each) => message(each, latest.tile_size);
  const lastBoard = () => [...$("question").querySelectorAll(".board")].at(-1);
  const left = lastBoard()?.scrollLeft;
  $("notice").hidden = !latest.new_instructions;
  $("notice").textContent = latest.notice;
  $("earlier").hidden = !earlier.length;
  $("earlier").open = false;
  $("history").replaceChildren(...earlier.map(drawn));
  $("question").replaceChildren(...shown.map(drawn));
  watcher.disconnect();
  watcher.observe($("question").lastChild);
  // A later turn shows the same part of a wide board.
  const stay = () => latest.stepwise && !latest.news && lastBoard()?.scrollTo(left, 0);
  stay();
  lastBoard()?.firstChild.addEventListener("load", stay);
  $("answer").hidden = false;
  document.body.dataset.question = latest.id;
  scrollTo(0, 0);

  const { hint, stepwiseHint, groups } = KINDS[latest.kind];
  $("hint").replaceChildren(...prose((latest.stepwise && stepwiseHint) || hint));
  const words = wordsFor(latest);
  const button = (word) => element("button", { onclick: ifEnabled(() => edit(reading().add(word))) }, word);
  const group = (name) => element("fieldset", { name }, element("legend", {}, name), ...words[name].map(button));
  const hadFocus = $("choices").contains(document.activeElement);
  $("choices").replaceChildren(...groups.filter((name) => words[name].length).map(group));
  $("submit").textContent = latest.kind === "notes" ? "Continue" : "Submit";
  $("back").hidden = $("clear").hidden = $("items").hidden = !groups.length;

  draft = saved.get()?.id === latest.id ? saved.get() : { id: latest.id, text: "", seconds: 0 };
  cleared = "";
  lastTick = performance.now();
  write(draft.text);
  if (hadFocus) $("choices").querySelector("[tabindex='0']")?.focus({ preventScroll: true });
}

function edit([items, at]) {
  write(textOf(items), at);
  $("choices").querySelector("[tabindex='0']")?.scrollIntoView({ block: "nearest" }); // on a phone, not all fit
}

function write(text, at = Infinity) {
  if (text !== $("reply").value) {
    $("reply").value = text;
    $("reply").scrollTop = $("reply").scrollHeight;
  }
  draft.text = text;
  saved.set(draft);
  const items = itemsIn(text);
  selected = Math.min(Math.max(at, 0), items.length - 1);
  showItems(items);
  const { next, place, fault, doubt, tally } = reading();
  $("remark").replaceChildren(...prose(fault || doubt || tally || ""));
  $("remark").className = fault || doubt ? "warning" : "muted";
  $("question").classList.toggle("placing", Boolean(place));
  for (const group of $("choices").children) {
    for (const button of group.elements) enable(button, next.includes(group.name));
  }
  enable($("submit"), question.kind === "notes" || (text.trim() !== "" && !fault));
  enable($("back"), text !== "");
  enable($("clear"), text !== "" || cleared !== "");
  $("clear").textContent = cleared && !text ? "Restore" : "Clear";
}

// Tab passes these by, as there may be hundreds. With a keyboard, the text itself is edited.
function showItems(items) {
  const button = (item, at) =>
    element("button", { tabIndex: -1, ariaPressed: String(at === selected), onclick: () => write(draft.text, at) }, item);
  $("items").replaceChildren(...items.map(button));
  $("items").children[selected]?.scrollIntoView({ block: "nearest", inline: "nearest" });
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
    const hope = error.message === OFFLINE ? " Nothing is lost, and this page will go on when it is back." : "";
    say(error.message + hope, "bad");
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
    if (error.message !== OFFLINE) say(`That answer was not stored. ${error.message}`, "bad");
    else if (question?.id === id && !$("status").textContent) say("That answer did not arrive. Submit it again.", "bad");
  }
  isSending = false;
}

$("reply").oninput = () => write($("reply").value);
$("question").onclick = (event) => {
  const { place } = reading();
  const cell = place && $("question").lastChild.contains(event.target) && cellAt(event, question.tile_size);
  if (cell) edit(place(cell));
};
$("back").onclick = ifEnabled(() => edit(reading().back()));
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
  if (question.kind !== "moves" || event.target.matches("textarea, .board") || event.altKey || event.metaKey) return;
  if (event.key === "Enter" && event.target === document.body) return submit();
  const isArrow = event.key.startsWith("Arrow");
  if (!isArrow && event.key !== "Backspace") return;
  event.preventDefault();
  event.target.blur(); // or Enter would press the last button again
  edit(isArrow ? reading().add(event.key.slice("Arrow".length).toLowerCase()) : reading().back());
});
addEventListener("pagehide", () => question && saved.set(draft));

offerZoom();
setInterval(tick, 250);
refresh();
