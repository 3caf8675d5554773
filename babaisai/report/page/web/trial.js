// One trial in full: its board, its facts and its reply, or its turns; and its twin, if it has one.
const OPEN_TURNS = 30; // later ones are drawn only when they are unfolded

const note = (text) => element("p", { className: "notice" }, text);
const code = (text) => text && element("code", {}, text);

function factList(facts) {
  return element("dl", { className: "facts" }, ...facts.filter(([, value]) => value).flatMap(
    ([name, value]) => [element("dt", {}, name), element("dd", {}, value)]));
}

function factsOf(trial) {
  const legend = Object.entries(JSON.parse(trial.renaming ?? "{}"));
  return factList([
    ["Trial", `${trial.suite}, ${placeOf(trial)}`],
    ["Shown", trial.view === "text" && "as text, not as a picture"],
    ["Words", legend.map(([real, shown]) => `${shown} means ${real}`).join(", ")],
    ["Fewest pushes", trial.pushes?.toLocaleString("en")],
    ["Reference", !trial.pushes && code(trial.reference)],
    [data.planning.includes(trial.mode) ? "Plan" : "Answer", code(trial.plan)],
    ["Outcome", outcomeOf(trial)],
    ["Played", trial.turns && trial.moves_made !== null &&
      `${counted(trial.turns.length, "turn")}, ${counted(trial.moves_made, "move")}`],
    ["Went wrong", trial.misstep],
    ["Reason", trial.reason],
  ]);
}

function mainBoard(trial, overlay) {
  const films = [
    { name: trial.turns ? "The whole episode" : "Moves for this plan", animation: trial.animation, atEnd: Boolean(trial.turns) },
    { name: "Up to where it went wrong", animation: trial.misstep_animation, atEnd: true },
    { name: "Reference moves", animation: trial.reference_animation },
  ].filter((film) => film.animation !== null);
  const ending = trial.turns ? "The board at the end" : "The board where the plan went wrong";
  return boardView(trial.board, films[0]?.atEnd ? ending : "The first board", films, overlay);
}

// The model's moves beside the reference, each on a board of its own.
function movesView(trial, overlay) {
  function half(title, moves, animation, fatal) {
    const films = animation === null ? [] : [{ animation, fatal }];
    const label = films[0]?.fatal ? `After move ${fatal}, which leaves no win` : "The first board";
    const letters = fatal ? [moves.slice(0, fatal - 1), element("mark", {}, moves[fatal - 1]), moves.slice(fatal)] : [moves];
    return element("section", {},
      element("h4", {}, `${title}: ${counted(moves.length, "move")}`),
      boardView(trial.board, label, films, overlay.map((frame) => frame.cloneNode())),
      moves && element("pre", { className: "moves", tabIndex: 0 }, ...letters));
  }

  const [own, reference] = trial.moves;
  return element("div", { className: "twins", style: `--cells: ${data.boards[trial.board].width}` },
    half("The model", own, trial.animation, trial.fatal_move),
    reference && half("The reference", reference, trial.reference_animation));
}

function turnView(trial, index, search, overlay) {
  const [number, event, facts, span] = trial.turns[index];
  const reply = trial.replies[index];
  const happened = data.events[event];
  const view = element("details", { className: "turn" },
    element("summary", {}, element("b", {}, `Turn ${number}`), happened && `: ${happened}`));

  function fill() {
    if (view.children.length > 1) return;
    const film = span && { animation: trial.animation, from: span[0], to: span[1] };
    const board = (film || number === 1) &&
      boardView(trial.board, `The board seen in turn ${number}`, film ? [film] : [], overlay);
    const words = element("div", {}, replyView(reply, search.words), factList(facts));
    view.append(element("div", { className: "beside" }, board, words));
  }

  view.open = index < OPEN_TURNS || reply.some((text) => search.found.has(text));
  if (view.open) fill();
  view.ontoggle = fill;
  return view;
}

function gapsOf(trial) {
  if (trial.differs) {
    return note("These replies do not lead to the stored result when this version plays them again, so " +
      "the boards of later turns are left out. What is shown is what was stored, and that is what counts.");
  }
  const lacksTurns = trial.turns?.some(([, , , span]) => !span);
  return trial.lacks_moves &&
    note(`${lacksTurns ? "The boards of later turns" : "Some moves"} are left out, to keep this page small. ` +
      "A report of fewer runs has room for more.");
}

function trialBody(trial, search, overlay = []) {
  if (!trial.turns) {
    const boards = (trial.moves ? movesView : mainBoard)(trial, overlay);
    return [boards, gapsOf(trial), factsOf(trial), replyView(trial.replies.at(-1), search.words)];
  }
  const turns = trial.turns.map((_, index) => turnView(trial, index, search, index ? [] : overlay));
  return [factsOf(trial), gapsOf(trial), ...turns, mainBoard(trial)];
}

function trialView(trial, search) {
  if (!trial.pair) return trialBody(trial, search);
  const twin = trials.find((other) => other !== trial &&
    ["run", "pair", "generation"].every((name) => other[name] === trial[name]));
  const rule = "A pair of twins counts only if both are right.";
  if (!twin) return [note(`${rule} This one's twin has no result yet, so the pair has no score.`), ...trialBody(trial, search)];
  const verdict = trial.correct === null ? "has no score, as a request failed" : `counts as ${trial.correct ? "right" : "wrong"}`;
  const half = (title, one, other) => element("section", {},
    element("h4", {}, title), ...trialBody(one, search, differences(one.board, other.board)));
  return [
    element("p", { className: "pair" }, element("b", {}, `This pair ${verdict}.`), ` ${rule} Orange frames mark where the boards differ.`),
    element("div", { className: "twins" }, half("This trial", trial, twin), half("Its twin", twin, trial)),
  ];
}
