// The trial browser. Whatever a model or a user wrote goes in through textContent alone.
"use strict";
(() => {
  const PAGE = 50;
  const MOVE_MS = 220;
  const $ = (id) => document.getElementById(id);
  const data = JSON.parse($("data").textContent);
  const trials = data.trials.map((row) =>
    Object.fromEntries(row.map((value, index) => [data.columns[index], data.values[value]])));
  const filters = ["label", "suite", "family", "outcome"];
  const sheet = new Image();
  let matches = trials;
  let position = 0;
  let timer = null;

  function element(tag, text, className = "") {
    return Object.assign(document.createElement(tag), { textContent: text, className });
  }

  function outcomeOf(trial, tag, text) {
    const node = element(tag, text, "outcome");
    node.style.setProperty("--colour", data.colours[trial.outcome] ?? "black");
    return node;
  }

  const place = (trial) => `seed ${trial.seed}, level ${trial.level}, generation ${trial.generation}`;

  function applyFilters() {
    const chosen = filters.map((name) => [name, $("filter-" + name).value]).filter(([, value]) => value);
    const text = $("search").value.toLowerCase();
    matches = trials.filter((trial) =>
      chosen.every(([name, value]) => trial[name] === value) &&
      (!text || [trial.reply, trial.reasoning].some((said) => said.toLowerCase().includes(text))));
    select(0);
  }

  function select(index) {
    position = Math.max(0, Math.min(index, matches.length - 1));
    const start = position - (position % PAGE);
    const shown = matches.slice(start, start + PAGE);
    const hadFocus = $("list").contains(document.activeElement);
    $("count").textContent = matches.length
      ? `${start + 1}–${start + shown.length} of ${matches.length.toLocaleString("en")} trials`
      : "No trial matches these filters.";
    $("earlier").disabled = start === 0;
    $("later").disabled = start + PAGE >= matches.length;
    $("list").replaceChildren(...shown.map((trial, offset) => {
      const button = element("button", "");
      button.append(
        element("span", trial.label),
        outcomeOf(trial, "span", trial.outcome),
        element("small", `${trial.family} · ${place(trial)}`));
      button.setAttribute("aria-current", start + offset === position);
      button.tabIndex = start + offset === position ? 0 : -1;
      button.onclick = () => select(start + offset);
      return button;
    }));
    if (position === start) $("list").scrollTop = 0;
    if (hadFocus) $("list").children[position - start]?.focus();
    show(matches[position]);
  }

  function show(trial) {
    pause();
    $("trial").hidden = !trial;
    if (!trial) return;
    $("title").textContent = `${trial.label} on ${trial.family}`;
    const legend = Object.entries(JSON.parse(trial.renaming ?? "null") ?? {});
    const plans = data.planning.includes(trial.mode);
    const facts = [
      ["Trial", `${trial.suite}, ${place(trial)}`],
      ["Shown", trial.view === "text" ? "as text, not as this picture" : null],
      ["Words", legend.map(([real, shown]) => `${shown} means ${real}`).join(", ")],
      ["Reference", trial.reference, "code"],
      [plans ? "Plan" : "Answer", trial.plan, "code"],
      ["Outcome", `${trial.outcome}: ${data.outcomes[trial.outcome] ?? ""}`],
      ["Went wrong", trial.misstep && `${trial.misstep} The board is shown at that point.`],
      ["Reason", trial.reason],
    ];
    $("facts").replaceChildren(...facts.filter(([, text]) => text).flatMap(([name, text, style]) => [
      element("dt", name),
      name === "Outcome" ? outcomeOf(trial, "dd", text) : element("dd", text, style),
    ]));
    $("thought").hidden = !trial.reasoning;
    $("reasoning").textContent = trial.reasoning;
    $("reply").textContent = trial.reply || "(empty)";
    const own = plans ? "Moves for this plan" : "The model's moves";
    const animations = [
      [own, trial.animation],
      ["Up to where it went wrong", trial.misstep_animation],
      ["Reference moves", trial.reference_animation],
    ];
    $("whose").replaceChildren(
      ...animations.filter(([, animation]) => animation !== null).map(([name, animation]) => new Option(name, animation)));
    $("player").hidden = !$("whose").length;
    draw(data.animations[trial.misstep_animation]?.length ?? 0);
  }

  function draw(move) {
    const trial = matches[position];
    if (!trial) return;
    const animation = data.animations[$("whose").value] ?? [];
    const { width, tiles: first } = data.boards[trial.board];
    const tiles = [...first];
    for (const changes of animation.slice(0, move)) {
      for (let i = 0; i < changes.length; i += 2) tiles[changes[i]] = changes[i + 1];
    }
    $("move").max = animation.length;
    $("move").value = move;
    $("progress").textContent = `move ${move} of ${animation.length}`;
    const size = data.tile;
    const canvas = Object.assign($("board"), { width: width * size, height: (tiles.length / width) * size });
    const context = canvas.getContext("2d");
    const columns = sheet.width / size;
    tiles.forEach((tile, cell) => context.drawImage(
      sheet, (tile % columns) * size, Math.floor(tile / columns) * size, size, size,
      (cell % width) * size, Math.floor(cell / width) * size, size, size));
  }

  function pause() {
    clearInterval(timer);
    timer = null;
    $("play").textContent = "Play";
  }

  function play() {
    const ended = () => $("move").value === $("move").max;
    if (ended()) draw(0);
    $("play").textContent = "Pause";
    timer = setInterval(() => {
      draw($("move").valueAsNumber + 1);
      if (ended()) pause();
    }, MOVE_MS);
  }

  for (const name of filters) {
    const values = [...new Set(trials.map((trial) => trial[name]))];
    $("filter-" + name).append(new Option("All", ""), ...values.map((value) => new Option(value, value)));
    $("filter-" + name).onchange = applyFilters;
  }
  $("search").oninput = applyFilters;
  $("earlier").onclick = () => select(position - (position % PAGE) - PAGE);
  $("later").onclick = () => select(position - (position % PAGE) + PAGE);
  $("list").onkeydown = (event) => {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    select(position + step);
  };
  $("play").onclick = () => (timer ? pause() : play());
  $("whose").onchange = () => { pause(); draw(0); };
  $("move").oninput = () => { pause(); draw($("move").valueAsNumber); };
  sheet.onload = applyFilters;
  sheet.src = data.sheet;
})();
