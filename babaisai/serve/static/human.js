// The page of `eval --model human`: show a model's messages, and send back the person's reply.

import { FIXED_WORDS, KINDS } from "./answers.js";
import { $, call, element, say } from "./dom.js";

let question = null;
let kind = "plan";
let clicked = [];

function message({ role, parts }) {
  const part = ({ text, picture }) =>
    picture
      ? element("img", { src: picture, alt: "A board", onload: enlarge })
      : element("div", { className: "text" }, ...paragraphs(text));
  const mine = role === "assistant";
  return element(
    "section",
    { className: mine ? "message mine" : "message" },
    mine ? element("h2", {}, "You") : "",
    ...parts.map(part),
  );
}

// The pixels stay those that a model gets.
function enlarge({ target }) {
  target.style.width = `${target.naturalWidth * 1.5}px`;
}

// Boards given as text keep their words, but have their columns lined up.
function paragraphs(text) {
  const piece = /^(\.|#|([A-Z\d_-]+|[a-z\d_-]+)(:[a-z]+)?(@[udlr])?)$/;
  const isRow = (line) => line.includes(" ") && line.split(/[ +]/).every((token) => piece.test(token));
  const nodes = [];
  for (const line of text.trim().split("\n")) {
    if (!isRow(line)) {
      nodes.push(element("p", {}, line));
      continue;
    }
    if (nodes.at(-1)?.tagName !== "TABLE") nodes.push(element("table"));
    nodes.at(-1).append(element("tr", {}, ...line.split(" ").map((cell) => element("td", {}, cell))));
  }
  return nodes;
}

function pose(latest) {
  question = latest;
  const earlier = latest.messages.slice(0, -1);
  const last = latest.messages.at(-1);
  const opening = earlier.every(({ role }) => role === "system");
  $("earlier").hidden = opening;
  $("history").replaceChildren(...(opening ? [] : earlier.map(message)));
  $("question").replaceChildren(...(opening ? latest.messages : [last]).map(message));
  $("earlier").open = false;
  $("answer").hidden = false;
  document.body.dataset.question = latest.id;
  say("");
  scrollTo(0, 0);
  choose(latest.kind);
}

function choose(chosen) {
  kind = chosen;
  const tab = ([name, { label }]) =>
    element("button", { ariaPressed: String(name === kind), onclick: () => choose(name) }, label);
  $("kinds").replaceChildren(...Object.entries(KINDS).map(tab));
  $("hint").textContent = KINDS[kind].hint;
  const words = { ...FIXED_WORDS, ...question };
  const button = (word) => element("button", { onclick: () => update([...clicked, word]) }, word);
  $("choices").replaceChildren(
    ...KINDS[kind].groups
      .filter((name) => words[name].length)
      .map((name) => element("fieldset", { name }, element("legend", {}, name), ...words[name].map(button))),
  );
  $("submit").textContent = kind === "notes" ? "Continue" : "Submit";
  $("back").hidden = $("clear").hidden = kind === "notes";
  update([]);
}

function update(words) {
  clicked = words;
  const { text, ready, next } = KINDS[kind].build(words, question);
  $("reply").value = text;
  $("submit").disabled = !ready;
  $("back").disabled = !words.length;
  for (const group of $("choices").children) group.disabled = !next.includes(group.name);
}

function withdraw() {
  question = null;
  delete document.body.dataset.question;
  $("answer").hidden = $("earlier").hidden = true;
  $("question").replaceChildren();
}

$("back").onclick = () => update(clicked.slice(0, -1));
$("clear").onclick = () => update([]);
$("reply").oninput = () => ($("submit").disabled = kind !== "notes" && !$("reply").value.trim());
$("submit").onclick = async (event) => {
  if (event.detail > 1) return; // the second click of a double one would fall on the next question
  $("submit").disabled = true;
  try {
    await call("answer", { id: question.id, text: $("reply").value });
  } catch (error) {
    say(error.message, "bad");
    $("submit").disabled = false;
  }
};

addEventListener("keydown", (event) => {
  if (!question || kind !== "moves" || event.target.matches("textarea")) return;
  if (!event.key.startsWith("Arrow")) return;
  event.preventDefault();
  update([...clicked, event.key.slice("Arrow".length).toLowerCase()]);
});

try {
  for (;;) {
    const latest = await call("question", { showing: question?.id });
    $("answered").textContent = latest.answered;
    if (latest.messages) pose(latest);
    if (latest.id) continue;
    withdraw();
    if (latest.finished) break;
    say("Waiting for the next question…");
  }
  say("The run has ended, and your answers are stored. See the terminal for the rest.", "good");
} catch (error) {
  withdraw();
  say(`${error.message} Your answers so far are stored: run it again to go on.`, "bad");
}
