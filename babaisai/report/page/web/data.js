// The trials, and helpers for the document. Whatever a model or a user wrote goes in as text alone.
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const trials = data.trials.map((row) => {
  const trial = Object.fromEntries(row.map((value, index) => [data.columns[index], data.values[value]]));
  trial.id = `${trial.run}-${trial.question}-${trial.generation}`;
  return trial;
});

const meaningOf = (outcome) => data.outcomes[outcome] ?? outcome;
const runOf = (trial) => trial.label + (trial.partial ? " [partial]" : "");
const placeOf = (trial) => `seed ${trial.seed}, level ${trial.level}, generation ${trial.generation}` +
  (trial.participant ? `, participant ${trial.participant}` : "");
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

// Children are nodes or strings. Those that are neither, such as a false condition, are left out.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

function outcomeOf(trial, words) {
  const node = element("span", { className: "outcome" }, words ?? meaningOf(trial.outcome));
  node.style.setProperty("--colour", data.colours[trial.outcome] ?? "black");
  return node;
}
