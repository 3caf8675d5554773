// The kinds of answer. The reply's text is all their state, so typing and clicking can be mixed.
// From the text, each says which groups of words may come `next`, and how to `add` one.
// One that takes positions also says how to `place` a cell of the board.

const wordsIn = (text) => text.toLowerCase().match(/[\w-]+/g) ?? [];
const trimmed = (text) => text.replace(/[\s,]+$/, "");

// An item after those of a list, which may be empty but for its heading.
function listed(text, heading, item) {
  const list = trimmed(text) || heading;
  return `${list}${list.endsWith(":") ? "" : ","} ${item}`;
}

// For the words so far of a rule or an object: what may follow, and how a word is written there.
function phrase(words, isRule, { colours }) {
  const hasNoun = words.some((word) => !colours.includes(word));
  const ends = (word) => (isRule ? hasNoun : !colours.includes(word));
  const joint = isRule && hasNoun && !words.includes("is") ? ["is"] : [];
  return {
    isWhole: isRule ? words.slice(0, -1).includes("is") : hasNoun,
    next: isRule && hasNoun ? ["properties", "nouns"] : words.length ? ["nouns"] : ["colours", "nouns"],
    ends,
    written: (word) => [...words, ...joint, word].join(" "),
  };
}

function plan(text, vocabulary) {
  const open = /(break|make|goto)\s*\[([^[\]]*)$/i.exec(text);
  if (open) {
    const step = phrase(wordsIn(open[2]), open[1].toLowerCase() !== "goto", vocabulary);
    const start = text.slice(0, text.length - open[2].length);
    // A step that was typed may lack only its bracket.
    if (step.isWhole) return plan(`${trimmed(text)}]`, vocabulary);
    return { isOpen: true, next: step.next, add: (word) => start + step.written(word) + (step.ends(word) ? "]" : "") };
  }
  const next = /\bnone\W*$/i.test(text) ? [] : text.includes("[") ? ["steps"] : ["steps", "unwinnable"];
  return { next, add: (word) => listed(text, "Plan:", word === "none" ? word : `${word}[`) };
}

function moves(text) {
  const next = /\bnone\W*$/i.test(text) ? [] : ["moves", "commands", ...(text.trim() ? [] : ["unwinnable"])];
  return { next, add: (word) => listed(text, "Moves:", word) };
}

// An item that is being put together ends in "…".
function objects(text, vocabulary) {
  const open = /([^:,\n]*)…/.exec(text);
  if (open) {
    const item = phrase(wordsIn(open[1]), /rules:/i.test(text.slice(0, open.index)), vocabulary);
    const add = (word) => text.replace(open[0], ` ${item.written(word)}${item.ends(word) ? "" : " …"}`);
    return { isOpen: true, next: item.next, add };
  }
  function add(word) {
    const heading = word === "rule" ? "Rules:" : "Objects:";
    let whole = /objects:/i.test(text) ? text : `Objects: none\n${text}`;
    if (!/rules:/i.test(whole)) whole = `${trimmed(whole)}\nRules: none`;
    const line = new RegExp(`${heading}.*`, "i");
    return whole.replace(line, (list) => listed(list.replace(/:\s*none\s*$/i, ":"), heading, "…"));
  }
  // A cell goes to the last object, or is taken from it if it is there already.
  function place(cell) {
    const toggled = (cells) => (cells.includes(cell) ? cells.replace(` ${cell}`, "") : `${cells} ${cell}`);
    const last = /(objects:(?! *none *$).*?[^\s:])((?: \(\d+, \d+\))*) *$/im;
    return text.replace(last, (_, start, cells) => start + toggled(cells));
  }
  return { next: ["add"], add, place };
}

const typed = () => ({ next: [] });

// The text without its last word, and without what only that word needed.
export function takeBack(text, kind) {
  if (kind === "objects") {
    const cell = / \(\d+, \d+\)(?=\s*(\nRules: none)?\s*$)/i;
    if (cell.test(text)) return text.replace(cell, "");
    // The item that is open, or else the last one.
    const item = text.includes("…") ? /(?<=:)[^:,\n]*…|,[^:,\n]*…/ : /(,|(?<=:))[^:,\n]*(?<!none)(?=\s*(\nRules: none)?\s*$)/i;
    const left = text.replace(item, "").replace(/:[ ]*$/gm, ": none");
    return wordsIn(left).join(" ") === "objects none rules none" ? "" : left;
  }
  const left = text.replace(/[\w-]+[^\w-]*$/, "").replace(/(\bis)?[\s,]*$/i, "").trimEnd();
  return /^\w+:$/.test(left) ? "" : left;
}

const COLOUR = "Give goto a colour only if the winning rule has one, and write a rule just as its tiles read.";

export const KINDS = {
  plan: {
    hint: `Click a step and then its words, or type. ${COLOUR}`,
    stepwiseHint: `Click one step and then its words, or type. ${COLOUR}`,
    groups: ["steps", "colours", "nouns", "properties", "unwinnable"],
    read: plan,
  },
  moves: {
    hint: "Click the moves, press the arrow keys, or type. They are played when you submit.",
    groups: ["moves", "commands", "unwinnable"],
    read: moves,
  },
  objects: {
    hint: "Click object, its colour and noun, and then each of its cells on the board; or rule, then its words. " +
      "An orange, pink or tan object needs no colour.",
    groups: ["add", "colours", "nouns", "properties"],
    read: objects,
  },
  notes: {
    hint: "Read the instructions and the examples. Notes are optional, and you will see them again. " +
      "They are stored, so leave out anything that identifies you.",
    groups: [],
    read: typed,
  },
  text: { hint: "Type your reply.", groups: [], read: typed },
};

// The words that are offered, by group. Where one reply has all the moves, none can be taken back.
export function wordsFor(question) {
  const words = {
    steps: ["break", "make", "goto"],
    add: ["object", "rule"],
    moves: ["left", "up", "down", "right"],
    commands: ["idle", "undo", "restart", "quit"],
    ...question,
  };
  if (question.kind !== "moves") return words;
  return { ...words, ...(question.stepwise === false ? { commands: ["idle", "quit"] } : { unwinnable: [] }) };
}
