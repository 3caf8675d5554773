// The trial browser: the list, and the controls that go from one view to the next.
const PAGE = 50;
const sectionLinks = new Map([...document.querySelectorAll("nav a")].map((link) => [link, link.getAttribute("href").slice(1)]));
let view = NO_FILTERS;
let matches = [];
let typing = false;

const position = () => Math.max(0, matches.indexOf(view.trial));
const pageStart = () => position() - (position() % PAGE);

function showList() {
  const start = pageStart();
  const shown = matches.slice(start, start + PAGE);
  const hadFocus = $("list").contains(document.activeElement);
  $("count").textContent = matches.length
    ? `${start + 1}–${start + shown.length} of ${counted(matches.length, "trial")}`
    : "No trial matches these filters.";
  // A button that is truly disabled would drop the keyboard's focus.
  $("earlier").ariaDisabled = start === 0;
  $("later").ariaDisabled = start + PAGE >= matches.length;
  $("list").replaceChildren(...shown.map((trial) => element("button",
    { ariaCurrent: trial === view.trial, tabIndex: -1, onclick: () => go({ ...view, trial }) },
    element("span", {}, runOf(trial)),
    element("small", {}, `${trial.family} · ${placeOf(trial)}`),
    outcomeOf(trial, trial.cause))));
  const current = $("list").children[position() - start];
  if (!current) return;
  current.tabIndex = 0;
  if (hadFocus) current.focus({ preventScroll: true });
  const lowest = current.offsetTop + current.offsetHeight - $("list").clientHeight;
  $("list").scrollTop = Math.min(current.offsetTop, Math.max($("list").scrollTop, lowest));
}

function show(next, faults = []) {
  view = next;
  matches = matching(view);
  $("faults").textContent = faults.join(" ");
  showFilters(view);
  showList();
  for (const [link, section] of sectionLinks) link.href = addressOf(view, section);
  $("trial").hidden = !view.trial;
  if (!view.trial) return;
  $("title").textContent = `${runOf(view.trial)} on ${view.trial.family}`;
  $("link").href = addressOf(view);
  $("detail").replaceChildren(...trialView(view.trial, searchFor(view.words)).filter(Boolean));
  scrollToMarks($("detail"));
}

// A run of keystrokes makes one step in the history. The state marks a step as one that was seen.
function go(next, isKeystroke = false) {
  show(next);
  const replaces = (typing && isKeystroke) || location.hash === addressOf(view);
  history[replaces ? "replaceState" : "pushState"]("seen", "", addressOf(view));
  typing = isKeystroke;
}

function filter(name, value) {
  const next = { ...view, [name]: value };
  go({ ...next, trial: matching(next)[0] }, name === "words");
}

function moveTo(index, isKeystroke = false) {
  if (matches[index]) go({ ...view, trial: matches[index] }, isKeystroke);
}

// On Back, Forward and a reload, the web browser itself goes to where the reader had scrolled.
function followAddress() {
  const { view: named, section, faults } = readAddress(location.hash);
  typing = false;
  show(named, faults);
  if (history.state || !location.hash) return;
  history.replaceState("seen", "");
  const isBelowList = $("trial").offsetWidth === $("list").offsetWidth; // as on a phone
  const target = section ?? (isBelowList && location.hash.includes("trial=") ? $("trial") : $("browser"));
  target.tabIndex = -1;
  target.focus({ preventScroll: true });
  target.scrollIntoView();
}

for (const name of filterNames) $("filter-" + name).onchange = (event) => filter(name, event.target.value);
$("search").oninput = (event) => filter("words", event.target.value);
$("earlier").onclick = () => moveTo(pageStart() - PAGE);
$("later").onclick = () => moveTo(pageStart() + PAGE);
$("list").onkeydown = (event) => {
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (!step) return;
  event.preventDefault();
  moveTo(position() + step, event.repeat);
};
// A link to the address that is already there changes nothing, and so must scroll by itself.
for (const link of document.querySelectorAll('nav a, tbody a[href^="#"]')) {
  link.onclick = () => { if (link.hash === location.hash) $(sectionLinks.get(link) ?? "browser").scrollIntoView(); };
}
sheet.decode().then(() => {
  followAddress();
  window.onhashchange = followAddress;
});
