// The kinds of answer that a person can click together. Each turns the words clicked so far into
// a reply, and says which words may come next.

const VERBS = ["break", "make", "goto"];

// Splits words into items, given when an item is whole.
function items(words, isWhole) {
  const whole = [];
  let open = [];
  for (const word of words) {
    open.push(word);
    if (isWhole(open)) {
      whole.push(open);
      open = [];
    }
  }
  return { whole, open };
}

// The words of a rule, with its IS, or of an object. `rule` says which is wanted.
function phrase(words, { colours }, rule) {
  const subject = colours.includes(words[0]) ? 2 : 1;
  const named = words.length >= subject;
  return {
    text: (rule && named ? words.toSpliced(subject, 0, "is") : words).join(" "),
    whole: words.length === subject + Number(rule),
    next: named ? ["properties", "nouns"] : words.length ? ["nouns"] : ["colours", "nouns"],
  };
}

function plan(words, vocabulary) {
  if (words[0] === "none") return { text: "Plan: none", ready: true, next: [] };
  const read = ([verb, ...rest]) => phrase(rest, vocabulary, verb !== "goto");
  const { whole, open } = items(words, (step) => read(step).whole);
  const steps = whole.map((step) => `${step[0]}[${read(step).text}]`);
  if (open.length) steps.push(`${open[0]}[${read(open).text}`);
  return {
    text: words.length ? `Plan: ${steps.join(", ")}` : "",
    ready: whole.length > 0 && !open.length,
    next: open.length ? read(open).next : words.length ? ["steps"] : ["steps", "unwinnable"],
  };
}

function objects(words, vocabulary) {
  const read = ([kind, ...rest]) => phrase(rest, vocabulary, kind === "rule");
  const { whole, open } = items(words, (item) => read(item).whole);
  const line = (kind) =>
    [...whole, open].filter((item) => item[0] === kind).map((item) => read(item).text).join(", ");
  return {
    text: words.length ? `Objects: ${line("object") || "none"}\nRules: ${line("rule") || "none"}` : "",
    ready: whole.length > 0 && !open.length,
    next: open.length ? read(open).next : ["add"],
  };
}

function moves(words) {
  return {
    text: words.length ? `Moves: ${words.join(", ")}` : "",
    ready: words.length > 0,
    next: ["moves", "commands"],
  };
}

export const KINDS = {
  plan: {
    label: "Plan",
    hint: "Click a step, then its words. A colour is optional.",
    groups: ["steps", "colours", "nouns", "properties", "unwinnable"],
    build: plan,
  },
  moves: {
    label: "Moves",
    hint: "Click the moves, or press the arrow keys.",
    groups: ["moves", "commands"],
    build: moves,
  },
  objects: {
    label: "Objects and rules",
    hint: "Click object or rule, then its words.",
    groups: ["add", "colours", "nouns", "properties"],
    build: objects,
  },
  notes: {
    label: "Notes",
    hint: "Read the instructions and the examples. Notes are optional, and you will see them again.",
    groups: [],
    build: () => ({ text: "", ready: true, next: [] }),
  },
};

export const FIXED_WORDS = {
  steps: VERBS,
  add: ["object", "rule"],
  moves: ["left", "up", "down", "right"],
  commands: ["idle", "undo", "restart", "quit"],
};
