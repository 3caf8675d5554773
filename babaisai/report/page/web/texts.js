// Replies and reasoning: searching them, and showing them with what was found.
// A text is [all of it], or [its start, its end, how many characters were between them].
const MOST_MARKS = 200; // in one text

const patternFor = (words) => new RegExp(words.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi");
const isShortened = (number) => data.texts[number].length > 1;

// The numbers of the texts that contain some words.
function textsWith(words) {
  const pattern = patternFor(words);
  const found = new Set();
  data.texts.forEach(([start, end = ""], number) => {
    if (start.search(pattern) >= 0 || end.search(pattern) >= 0) found.add(number);
  });
  return found;
}

function marked(text, words) {
  const parts = [];
  let position = 0;
  for (const match of words ? text.matchAll(patternFor(words)) : []) {
    if (parts.length >= 2 * MOST_MARKS) break;
    parts.push(text.slice(position, match.index), element("mark", {}, match[0]));
    position = match.index + match[0].length;
  }
  return [...parts, text.slice(position)];
}

function textBox(number, words, className) {
  const [start, end, leftOut] = data.texts[number];
  const box = element("pre", { className, tabIndex: 0 }, ...marked(start || "(empty)", start && words));
  if (leftOut) {
    const note = `${counted(leftOut, "character")} left out here; replies.jsonl has the whole text`;
    box.append(element("span", { className: "gap" }, note), ...marked(end, words));
  }
  return box;
}

function replyView([reply, reasoning], words) {
  const thought = data.texts[reasoning][0] && textBox(reasoning, words, "reasoning");
  return element("div", { className: "said" },
    thought && element("details", { open: Boolean(thought.querySelector("mark")) },
      element("summary", {}, "Reasoning, which is not scored"), thought),
    element("p", { className: "caption" }, "Reply"),
    textBox(reply, words, "reply"));
}

function scrollToMarks(view) {
  for (const box of view.querySelectorAll("pre")) {
    const mark = box.querySelector("mark");
    if (mark) box.scrollTop = mark.offsetTop - box.clientHeight / 2;
  }
}
