// The filters. A view is what the browser shows: a value for each filter, `words`, and a `trial`.
const FILTERS = { label: "model", suite: "suite", family: "family", outcome: "outcome", cause: "cause" };
const NO_FILTERS = { label: "", suite: "", family: "", outcome: "", cause: "", words: "" };
const filterNames = Object.keys(FILTERS);
let lastSearch = { words: "", found: new Set() };

function searchFor(words) {
  if (words !== lastSearch.words) lastSearch = { words, found: words ? textsWith(words) : new Set() };
  return lastSearch;
}

const hasText = (trial, test) => trial.replies.some((texts) => texts.some(test));

function passes(trial, view, name) {
  if (!view[name]) return true;
  if (name !== "words") return trial[name] === view[name];
  const { found } = searchFor(view.words);
  return hasText(trial, (text) => found.has(text));
}

function matching(view) {
  const names = Object.keys(NO_FILTERS).filter((name) => view[name]);
  return trials.filter((trial) => names.every((name) => passes(trial, view, name)));
}

// Each filter offers what the others leave, and always what it is set to.
function showFilters(view) {
  const legend = Object.keys(data.outcomes);
  for (const name of filterNames) {
    const offered = new Set(matching({ ...view, [name]: "" }).map((trial) => trial[name]).filter(Boolean));
    const values = [...(view[name] ? offered.add(view[name]) : offered)];
    if (name === "outcome") values.sort((a, b) => legend.indexOf(a) - legend.indexOf(b));
    const options = values.map((value) => new Option(name === "outcome" ? meaningOf(value) : value, value));
    $("filter-" + name).replaceChildren(new Option("All", ""), ...options);
    $("filter-" + name).value = view[name];
  }
  if ($("search").value !== view.words) $("search").value = view.words;

  const unsearched = view.words && matching({ ...view, words: "" }).filter(
    (trial) => !passes(trial, view, "words") && hasText(trial, isShortened)).length;
  $("unsearched").textContent = unsearched
    ? `Not searched: the middles of long replies in ${counted(unsearched, "other trial")}, which this page ` +
      "leaves out. Each run's replies.jsonl has the whole text."
    : "";
}
