// Boards, drawn from the sheet of cells, and the controls that play moves on them.
const MOVE_MS = 220;
const FASTEST_MS = 40;
const FILM_MS = 60_000; // a longer film is played faster
const FEW_MOVES = 20; // beyond these, a finger cannot move the slider by one
const LEAST_CELL = 22; // pixels; a board that would shrink further keeps its full size, and scrolls
const sheet = Object.assign(new Image(), { src: data.sheet });

function draw(canvas, board, changes) {
  const { width, tiles: first } = data.boards[board];
  const tiles = [...first];
  for (const change of changes.map((number) => data.changes[number])) {
    for (let i = 0; i < change.length; i += 2) tiles[change[i]] = change[i + 1];
  }
  const size = data.tile;
  Object.assign(canvas, { width: width * size, height: (tiles.length / width) * size });
  const context = canvas.getContext("2d");
  const columns = sheet.width / size;
  tiles.forEach((tile, cell) => context.drawImage(
    sheet, (tile % columns) * size, Math.floor(tile / columns) * size, size, size,
    (cell % width) * size, Math.floor(cell / width) * size, size, size));
}

function frameAround(board, cell, className) {
  const { width, tiles } = data.boards[board];
  const height = tiles.length / width;
  const place = `left: ${100 * (cell % width) / width}%; top: ${100 * Math.floor(cell / width) / height}%`;
  return element("span", { className, style: `${place}; width: ${100 / width}%; height: ${100 / height}%` });
}

// Frames around the cells in which a board differs from another of its size.
function differences(board, other) {
  return data.boards[board].tiles.flatMap((tile, cell) =>
    (tile === data.boards[other].tiles[cell] ? [] : frameAround(board, cell, "difference")));
}

// A board that is larger than its box scrolls, so that these cells are in the middle.
function centreOn(box, board, cells) {
  const { width } = data.boards[board];
  const size = box.scrollWidth / width;
  function start(places, room) {
    const [first, last] = [size * Math.min(...places), size * (Math.max(...places) + 1)];
    return Math.min(first, (first + last - room) / 2);
  }
  box.scrollTo(start(cells.map((cell) => cell % width), box.clientWidth),
    start(cells.map((cell) => Math.floor(cell / width)), box.clientHeight));
}

// A film is an animation with a name. It may be only the part `from` one command `to` another. It
// may have a `mistake`, which is a move and the cells to frame there, and `opens` after so many
// moves. The first of the films is shown, and `label` says what that opens on.
function boardView(board, label, films, overlay = []) {
  const canvas = element("canvas", { role: "img" });
  const caption = element("p", { className: "caption", ariaHidden: true });
  const play = element("button", { className: "play" }, "Play");
  const whose = element("select", { ariaLabel: "Whose moves", hidden: !films[0]?.name },
    ...films.map((film) => new Option(film.name)));
  const slider = element("input", { type: "range", min: 0, ariaLabel: "Move" });
  const progress = element("span", { className: "progress" });
  const jump = (name, ariaLabel, target) =>
    element("button", { ariaLabel, onclick: () => { pause(); show(target(slider.valueAsNumber)); } }, name);
  const steps = [jump("‹", "Previous move", (move) => move - 1), jump("›", "Next move", (move) => move + 1)];
  const [wrongMove, wrongCells = []] = films[0]?.mistake ?? [];
  const player = element("div", { className: "player" }, play, whose, slider, ...steps, progress,
    wrongMove > 0 && jump("The mistake", null, () => { whose.selectedIndex = 0; return wrongMove - (films[0].from ?? 0); }));
  const frames = wrongCells.map((cell) => frameAround(board, cell, "fatal"));
  const picture = element("div", { className: "picture" }, canvas, ...overlay, ...frames);
  const box = element("div", { className: "window" }, picture);
  const zoom = element("button", { className: "zoom", hidden: true }, "Show the whole board");
  let inFocus = [];
  let timer = null;

  function show(move) {
    const film = films[whose.selectedIndex] ?? {};
    const { changes, commands } = data.animations[film.animation] ?? { changes: [], commands: "" };
    const { from = 0, to = changes.length } = film;
    move = Math.max(0, Math.min(move, to - from));
    draw(canvas, board, changes.slice(0, from + move));
    const command = move ? commands.split(" ")[from + move - 1] : "";
    const text = `move ${move} of ${to - from}${command.length > 1 ? `: ${command}` : ""}`;
    Object.assign(slider, { max: to - from, value: move, ariaValueText: text });
    progress.textContent = text;
    player.hidden = from === to && films.length < 2;
    for (const step of steps) step.hidden = to - from <= FEW_MOVES;
    const isWrong = whose.selectedIndex <= 0 && from + move === wrongMove;
    for (const frame of frames) frame.hidden = !isWrong;
    const near = [...changes.slice(from + Math.max(0, move - 1)), ...changes.slice(0, from + move).reverse()];
    const change = data.changes[near.find((number) => data.changes[number].length)] ?? [];
    inFocus = isWrong && frames.length ? wrongCells : change.slice(0, 1);
    if (inFocus.length) centreOn(box, board, inFocus);
    const isOpening = whose.selectedIndex <= 0 && move === Math.min(film.opens ?? 0, to - from);
    const after = `The board ${move ? `after ${counted(move, "move")}` : "before any move"}`;
    caption.textContent = canvas.ariaLabel = isOpening ? label : after;
  }

  function pause() {
    clearInterval(timer);
    timer = null;
    play.textContent = "Play";
  }

  function start() {
    const ended = () => slider.value === slider.max;
    if (ended()) show(0);
    play.textContent = "Pause";
    timer = setInterval(() => {
      show(slider.valueAsNumber + 1);
      if (ended() || !canvas.isConnected) pause();
    }, Math.max(FASTEST_MS, Math.min(MOVE_MS, FILM_MS / slider.max)));
  }

  play.onclick = () => (timer ? pause() : start());
  whose.onchange = () => { pause(); show(0); };
  slider.oninput = () => { pause(); show(slider.valueAsNumber); };
  zoom.onclick = () => { zoom.textContent = box.classList.toggle("whole") ? "Enlarge the board" : "Show the whole board"; };
  new ResizeObserver(() => requestAnimationFrame(() => {
    zoom.hidden = !box.classList.toggle("wide", box.clientWidth < LEAST_CELL * data.boards[board].width);
    if (inFocus.length) centreOn(box, board, inFocus);
  })).observe(box);
  show(films[0]?.opens ?? 0);
  return element("div", { className: "board" }, caption, box, zoom, player);
}
