// The kinds of answer. A reply's text is read as a list of items, so typing and clicking can be
// mixed. Given the items and the selected one, each kind says which groups of words may come
// `next`, how to `add` one, and how to take one `back`. One that takes positions can also `place`
// a cell. Each of these returns the new items and the new selection.

const HEADING = /^(plan|moves|objects|rules):$/i;
const ITEM = /\s*\b(?:plan|moves|objects|rules):|(?:\[[^[\]\n]*\]|\([^()\n]*\)|[^,\n])+/gi;
const MOVE = /^(?:left|up|down|right|idle|wait|([udlrw]+))$/;

const wordsIn = (text) => text.toLowerCase().match(/[\w-]+/g) ?? [];
const isHeading = (item) => HEADING.test(item);

// Headings are items too. An empty list of objects or rules has none but its heading.
export function itemsIn(text) {
  const found = text.replace(/^( *(?:objects|rules):) *none *$/gim, "$1").match(ITEM) ?? [];
  return found.map((item) => item.trim()).filter(Boolean);
}

export function textOf(items) {
  if (items.every(isHeading)) return "";
  const joint = (at) => (isHeading(items[at]) ? "\n" : isHeading(items[at - 1]) ? " " : ", ");
  const text = items.map((item, at) => (at ? joint(at) : "") + item).join("");
  return text.replace(/^(objects|rules):$/gim, "$1: none");
}

const inserted = (items, at, item) => [items.toSpliced(at + 1, 0, item), at + 1];
const replaced = (items, at, item) => (item ? [items.with(at, item), at] : [items.toSpliced(at, 1), at - 1]);
const listed = (items, at, heading, item) => (items.length ? inserted(items, at, item) : [[heading, item], 1]);

// Without the item's last word, and without what only that word needed.
function shortened(items, at) {
  if (!items[at] || isHeading(items[at])) return [items, at];
  return replaced(items, at, items[at].replace(/[\w-]*[^\w-]*$/, "").replace(/(\bis)?\s*$/i, "").trimEnd());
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

// A `fault` keeps an answer from being sent. A `doubt` does not, as the scorer reads more than we do.
function unpaired(items, opening, closing) {
  const count = (item, sign) => item.split(sign).length;
  const item = items.find((each) => count(each, opening) !== count(each, closing));
  return item && `“${item}” lacks a ${count(item, opening) > count(item, closing) ? closing : opening}`;
}

function plan(items, at, vocabulary) {
  const odd = items.find((item) => !isHeading(item) && !/\b(break|make|goto)\s*\[|^none\W*$/i.test(item));
  const whole = {
    fault: unpaired(items, "[", "]"),
    doubt: odd && `“${odd}” is not a step, such as goto[key].`,
    back: () => shortened(items, at),
  };
  const open = /^(.*(break|make|goto)\s*\[)([^[\]]*)$/i.exec(items[at]);
  if (open) {
    const step = phrase(wordsIn(open[3]), open[2].toLowerCase() !== "goto", vocabulary);
    // A step that was typed may lack only its bracket, which the next click adds.
    if (step.isWhole) return { ...plan(items.with(at, `${items[at]}]`), at, vocabulary), ...whole };
    const add = (word) => replaced(items, at, open[1] + step.written(word) + (step.ends(word) ? "]" : ""));
    return { ...whole, next: step.next, add };
  }
  const next = items.at(-1) === "none" ? [] : ["steps", ...(items.length ? [] : ["unwinnable"])];
  return { ...whole, next, add: (word) => listed(items, at, "Plan:", word === "none" ? word : `${word}[`) };
}

function moves(items, at, { moves_left: most }) {
  const words = wordsIn(items.slice(items.findLastIndex(isHeading) + 1).join(" "));
  const odd = words.find((word) => !MOVE.test(word) && !["undo", "restart", "quit", "none"].includes(word));
  const given = words.reduce((sum, word) => sum + (MOVE.test(word) ? (MOVE.exec(word)[1]?.length ?? 1) : 0), 0);
  const tooMany = most && given > most && `That is ${given} moves, and only the first ${most} will be played.`;
  return {
    next: items.at(-1) === "none" ? [] : ["moves", "commands", ...(items.length ? [] : ["unwinnable"])],
    add: (word) => listed(items, at, "Moves:", word),
    back: () => shortened(items, at),
    doubt: odd ? `“${odd}” is not a move.` : tooMany,
    tally: most && `Moves left: ${most}. In this answer: ${given}.`,
  };
}

// An item that is being put together ends in "…".
function objects(given, at, vocabulary) {
  const has = (heading) => given.some((item) => item.toLowerCase() === heading);
  const items = [...(has("objects:") ? [] : ["Objects:"]), ...given, ...(has("rules:") ? [] : ["Rules:"])];
  const rules = items.findIndex((item) => /^rules:$/i.test(item));
  const open = items.findIndex((item) => item.endsWith("…"));
  if (!has("objects:")) at += 1;
  if (open >= 0) {
    const item = phrase(wordsIn(items[open]), open > rules, vocabulary);
    return {
      next: item.next,
      add: (word) => replaced(items, open, item.written(word) + (item.ends(word) ? "" : " …")),
      back: () => replaced(items, open, ""),
      fault: `The ${open > rules ? "rule" : "object"} is not finished.`,
    };
  }
  const add = (word) => inserted(items, word === "rule" ? items.length - 1 : rules - 1, "…");
  // The last cell of the selected item, or else all of it. From a heading, it goes to the item before.
  function back() {
    const last = items.findLastIndex((item, index) => !isHeading(item) && (index <= at || at < 1));
    return last < 0 ? [items, at] : replaced(items, last, /^(.*) \(\d+, \d+\)$/.exec(items[last])?.[1]);
  }
  // A cell goes to the selected object or else the last, or is taken from it if it is there already.
  function place(cell) {
    const object = at < rules && !isHeading(items[at]) ? at : rules - 1;
    const item = items[object];
    if (!item || isHeading(item)) return [items, at];
    return replaced(items, object, item.includes(cell) ? item.replace(` ${cell}`, "") : `${item} ${cell}`);
  }
  return { next: ["add"], add, back, place, fault: unpaired(items, "(", ")") };
}

const typed = () => ({ next: [] });

const COLOUR = "Give goto a colour only if the winning rule has one, and write a rule just as its tiles read.";
const MEND = "To mend a part of your answer, click it and then Take back.";
const KEYS = "Click the moves, type them, or use the arrow keys, Backspace and Enter. Page Down scrolls.";

export const KINDS = {
  plan: {
    hint: `Click a step and then its words, or type. ${COLOUR} ${MEND}`,
    stepwiseHint: `Click one step and then its words, or type. ${COLOUR}`,
    groups: ["steps", "colours", "nouns", "properties", "unwinnable"],
    read: plan,
  },
  moves: {
    hint: `${KEYS} The board does not move: give all the moves, and then submit. ${MEND}`,
    stepwiseHint: `${KEYS} The board moves when you submit. That uses one reply, so send many moves at once.`,
    groups: ["moves", "commands", "unwinnable"],
    read: moves,
  },
  objects: {
    hint: "Click “object”, its colour and noun, and then each of its cells on the board; or “rule”, then its words. " +
      `An orange, pink or tan object needs no colour. ${MEND}`,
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
