// The page of `babaisai play`. The server plays the game; this sends keys and shows the result.

import { $, OFFLINE, call, element, offerZoom, prose, say, store } from "./dom.js";

const GROUPS = { file: "Your levels", tutorial: "Tutorial", family: "Families" };
const KEYS = {
  arrowleft: "l", arrowup: "u", arrowdown: "d", arrowright: "r",
  a: "l", w: "u", s: "d", d: "r",
  " ": "w", z: "undo", u: "undo", backspace: "undo", r: "restart",
};

// The tab keeps its level and moves, from which a reload or a new server goes on.
const saved = store(() => sessionStorage, "game");
// A duplicated tab has a copy of them, but must have a game of its own.
const isReloaded = performance.getEntriesByType("navigation")[0]?.type === "reload";
const game = (isReloaded && saved.get()?.game) || `page-${crypto.getRandomValues(new Uint32Array(2)).join("-")}`;
let levels = [];
let state = null;
let calls = Promise.resolve();
let pending = 0;

// One call at a time, so that quick keys arrive in order.
function send(path, body) {
  pending += 1;
  calls = calls
    .then(() => callOrResume(path, { game, ...body }))
    .then(show, (error) => say(error.message, "bad"))
    .finally(() => (pending -= 1));
  return calls;
}

async function callOrResume(path, body) {
  try {
    return await call(path, body);
  } catch (error) {
    if (!state || path === "enter" || error.message === OFFLINE) throw error;
    await call("enter", { game, level: state.level, moves: state.moves });
    return call(path, body);
  }
}

function enter(level, moves = "") {
  say("Loading…");
  return send("enter", { level, moves });
}

// The list may be far from the board, and the keys that play must not act on it.
function pick(level) {
  enter(level).then(() => {
    $("board").focus({ preventScroll: true });
    scrollTo(0, 0);
  });
}

const seed = () => (current()?.group === "family" ? state.level.split(":").pop() : "0");

const current = () =>
  levels.find((level) => level.name === state?.level) ??
  levels.find((level) => level.name === state?.level.replace(/:\d+$/, ""));
const seeded = (level, seed) => (level.group === "family" ? `${level.name}:${seed}` : level.name);

function next() {
  const level = current();
  if (!level) return;
  if (level.group === "family") return enter(seeded(level, BigInt(seed()) + 1n));
  enter(seeded(levels.slice(levels.indexOf(level) + 1).find((each) => !each.problem), 0));
}

function show(latest) {
  const entered = latest.level !== state?.level;
  const before = entered ? latest.rules : state.rules;
  state = latest;
  saved.set({ game, level: state.level, moves: state.moves });
  $("board").src = state.picture;
  $("board").className = state.won ? "won" : "";
  $("turn").textContent = state.turn;
  $("rules").replaceChildren(
    ...state.rules.map((rule) => element("li", { className: before.includes(rule) ? "" : "new" }, rule)),
  );
  $("words").replaceChildren(
    ...state.words.flatMap(([shown, usual, meaning]) => [
      element("dt", { translate: false }, shown === usual ? shown : `${shown} = ${usual}`),
      element("dd", {}, ...prose(meaning)),
    ]),
  );
  if (state.won) say(`You win! ${state.turn} ${state.turn === 1 ? "turn" : "turns"}.`, "good");
  else say(state.warning ?? "", "bad");
  if (entered) showLevel();
}

// On a board that is larger than its box, what you control stays in view, two cells from the edge.
function follow() {
  const [stage, side] = [$("stage"), $("board").clientWidth / (state.width + 2)];
  const [x, y] = (state.you ?? []).map((cell) => (cell + 1.5) * side);
  const near = (now, place, room) => Math.min(Math.max(now, place + 2.5 * side - room), place - 2.5 * side);
  if (state.you) stage.scrollTo(near(stage.scrollLeft, x, stage.clientWidth), near(stage.scrollTop, y, stage.clientHeight));
}

function showLevel() {
  const family = current()?.group === "family";
  $("title").textContent = family ? current().name : state.title;
  $("seed-field").hidden = !family;
  $("seed").value = seed();
  $("reading").textContent = `Rules read left to right${state.horizontal ? " only" : " and downwards"}.`;
  $("board").style.setProperty("--ratio", (state.width + 2) / (state.height + 2));
  $("board").style.setProperty("--columns", state.width + 2);
  history.replaceState(null, "", `#${encodeURIComponent(state.level).replaceAll("%3A", ":")}`);
  showList();
  // Not scrollIntoView: in a narrow window, that would scroll the board out of sight.
  const list = $("levels");
  const offset = (list.querySelector("[aria-current=true]")?.offsetTop ?? 0) - list.scrollTop;
  if (offset < 0 || offset > list.clientHeight - 40) list.scrollTop += offset - list.clientHeight / 2;
}

function showList() {
  const wanted = $("filter").value.toLowerCase();
  const found = levels.filter((level) => `${level.name} ${level.title}`.toLowerCase().includes(wanted));
  const chosen = current();
  const entry = (level) =>
    element(
      "button",
      {
        title: level.name,
        translate: false,
        disabled: Boolean(level.problem),
        ariaCurrent: String(level === chosen),
        onclick: () => pick(seeded(level, seed())),
      },
      level.title || level.name,
      level.problem ? element("small", {}, level.problem) : "",
    );
  $("levels").replaceChildren(
    ...Object.entries(GROUPS).flatMap(([group, heading]) => {
      const members = found.filter((level) => level.group === group);
      return members.length ? [element("h2", {}, heading), ...members.map(entry)] : [];
    }),
  );
}

async function enterFromAddress() {
  let name = location.hash.slice(1);
  try {
    name = decodeURIComponent(name);
  } catch {
    // A stray % is part of the name.
  }
  const first = levels.find((level) => !level.problem).name;
  await enter(name || first, !state && saved.get()?.level === name ? saved.get().moves : "");
  if (state) return;
  const fault = $("status").textContent;
  await enter(first);
  say(fault, "bad");
}

addEventListener("keydown", (event) => {
  if (event.target.matches("input") || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  if (key === " " && event.target.matches("button")) return;
  if (key === "n" && !event.repeat) next();
  if (!KEYS[key]) return;
  event.preventDefault();
  // A held key must not run ahead of what the player sees.
  if (!event.repeat || pending === 0) send("execute", { commands: KEYS[key] });
});

addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (button?.dataset.command) send("execute", { commands: button.dataset.command });
  if (event.detail) button?.blur(); // after a mouse click, Space should wait, not click again
});

$("board").onclick = (event) => {
  if (state.won) return;
  const side = $("board").clientWidth / (state.width + 2);
  send("walk", { x: Math.floor(event.offsetX / side) - 1, y: Math.floor(event.offsetY / side) - 1 });
};
$("board").onload = follow;
offerZoom(() => state && follow());
$("next").onclick = next;
$("filter").oninput = showList;
$("seed").onchange = () => {
  const wanted = $("seed").value;
  if (/^\d{1,18}$/.test(wanted)) return pick(seeded(current(), wanted));
  $("seed").value = seed();
  $("seed").blur();
  say("A seed is a whole number from 0 up.", "bad");
};
addEventListener("hashchange", enterFromAddress);

try {
  ({ levels } = await call("levels"));
  showList();
  enterFromAddress();
} catch (error) {
  say(error.message, "bad");
}
