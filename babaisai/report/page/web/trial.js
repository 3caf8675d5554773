// One trial in full: its board, its facts and its reply, or its turns; and its twin, if it has one.
const OPEN_TURNS = 30; // later ones are drawn only when they are unfolded

const note = (text) => element("p", { className: "notice" }, text);
const code = (text, wrong) => text && element("code", {}, ...withMistake(text.split(", "), ", ", wrong));
const sideBySide = (className, trial, ...children) =>
  element("div", { className, style: `--least: ${LEAST_CELL * data.boards[trial.board].width}px` }, ...children);

// Steps or moves as one text, with the one of that number marked.
function withMistake(items, gap, number) {
  if (!number) return [items.join(gap)];
  const mark = element("mark", { className: "wrong" }, items[number - 1]);
  return [[...items.slice(0, number - 1), ""].join(gap), mark, ["", ...items.slice(number)].join(gap)];
}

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
    [data.planning.includes(trial.mode) ? "Plan" : "Answer", code(trial.plan, trial.misstep_number)],
    ["Outcome", outcomeOf(trial)],
    ["Cause", trial.cause && trial.cause + (trial.cause_turn ? `, in turn ${trial.cause_turn}` : "")],
    ["Played", trial.turns && trial.moves_made !== null &&
      `${counted(trial.turns.length, "turn")}, ${counted(trial.moves_made, "move")}`],
    ["Went wrong", trial.misstep],
    ["Reason", trial.reason],
  ]);
}

function mainBoard(trial, overlay) {
  const { mistake, misstep_number: step, cause_turn: turn } = trial;
  const opens = mistake?.[0] ?? (trial.turns ? Infinity : 0);
  const films = [
    step ? { name: "Up to where it went wrong", animation: trial.misstep_animation, mistake, opens }
      : { name: trial.turns ? "The whole episode" : "Moves for this plan", animation: trial.animation, mistake, opens },
    { name: "Reference moves", animation: trial.reference_animation },
  ].filter((film) => film.animation !== null || film.mistake);
  const ending = trial.turns && trial.animation !== null ? "The board at the end" : "The first board";
  const label = trial.misstep ?? (mistake ? `Where it went wrong, in turn ${turn}: ${trial.cause}` : ending);
  return boardView(trial.board, label, films, overlay);
}

// The model's moves beside the reference, each on a board of its own.
function movesView(trial, overlay) {
  function half(title, moves, animation, mistake) {
    const wrong = mistake?.[0];
    const label = wrong ? `Where it went wrong, in move ${wrong}: ${trial.cause}` : "The first board";
    const films = animation === null ? [] : [{ animation, mistake, opens: wrong }];
    return element("section", {},
      element("h4", {}, `${title}: ${counted(moves.length, "move")}`),
      boardView(trial.board, label, films, overlay.map((frame) => frame.cloneNode())),
      moves && element("pre", { className: "moves", tabIndex: 0 }, ...withMistake([...moves], "", wrong)));
  }

  const [own, reference] = trial.moves;
  return sideBySide("twins", trial,
    half("The model", own, trial.animation, trial.mistake),
    reference && half("The reference", reference, trial.reference_animation));
}

function turnView(trial, index, search, overlay) {
  const [number, event, facts, span] = trial.turns[index];
  const reply = trial.replies[index];
  const happened = data.events[event];
  const isWrong = number === trial.cause_turn;
  const view = element("details", { className: isWrong ? "turn wrong" : "turn" },
    element("summary", {}, element("b", {}, `Turn ${number}`), happened && `: ${happened} `,
      isWrong && element("mark", { className: "wrong" }, `The mistake: ${trial.cause}`)));

  function fill() {
    if (view.children.length > 1) return;
    const film = span && { animation: trial.animation, from: span[0], to: span[1], mistake: isWrong ? trial.mistake : null };
    const board = (film || number === 1) &&
      boardView(trial.board, `The board seen in turn ${number}`, film ? [film] : [], overlay);
    const words = element("div", {}, replyView(reply, search.words), factList(facts));
    view.append(sideBySide("beside", trial, board, words));
  }

  view.open = index < OPEN_TURNS || isWrong || reply.some((text) => search.found.has(text));
  if (view.open) fill();
  view.ontoggle = fill;
  return view;
}

function trialBody(trial, search, overlay = []) {
  if (!trial.turns) {
    const boards = (trial.moves ? movesView : mainBoard)(trial, overlay);
    return [boards, factsOf(trial), replyView(trial.replies.at(-1), search.words)];
  }
  const gap = trial.differs &&
    note("These replies do not lead to the stored result when this version plays them again, so " +
      "the boards of later turns are left out. What is shown is what was stored, and that is what counts.");
  const turns = trial.turns.map((_, index) => turnView(trial, index, search, index ? [] : overlay));
  return [mainBoard(trial), factsOf(trial), gap, ...turns];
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
    sideBySide("twins", trial, half("This trial", trial, twin), half("Its twin", twin, trial)),
  ];
}
