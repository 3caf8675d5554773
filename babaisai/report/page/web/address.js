// A view as an address, and back. It holds no row number and no label, as more runs change both.
function addressOf(view, section = "") {
  const fields = {
    section,
    model: view.label && trials.find((trial) => trial.label === view.label).run,
    suite: view.suite,
    family: view.family,
    outcome: view.outcome,
    cause: view.cause,
    contains: view.words,
    trial: view.trial?.id,
  };
  return "#" + new URLSearchParams(Object.entries(fields).filter(([, value]) => value));
}

// The view that an address names, the section to scroll to, and what of it could not be followed.
function readAddress(hash) {
  const fields = new URLSearchParams(hash.slice(1));
  const view = { ...NO_FILTERS, words: fields.get("contains") ?? "" };
  const faults = [];
  for (const [name, field] of Object.entries(FILTERS)) {
    const value = fields.get(field);
    const example = value && trials.find((trial) => trial[name === "label" ? "run" : name] === value);
    if (example) view[name] = example[name];
    else if (value) faults.push(`The ${field} in this address is not in this page, so that filter is off.`);
  }

  view.trial = fields.has("trial") ? trials.find((trial) => trial.id === fields.get("trial")) : matching(view)[0];
  if (fields.has("trial") && !view.trial) {
    faults.push("The trial in this address is not in this page. The address may have been cut short, " +
      "or be for a report of other runs.");
  }
  for (const name of Object.keys(NO_FILTERS)) {
    if (view.trial && !passes(view.trial, view, name)) {
      view[name] = "";
      faults.push(`The trial does not match the ${FILTERS[name] ?? "search"} in this address, so that filter is off.`);
    }
  }

  const known = ["section", "contains", "trial", ...Object.values(FILTERS)];
  const anchor = $(hash.slice(1));
  if (!anchor && [...fields.keys()].some((field) => !known.includes(field))) {
    faults.push("Part of this address could not be read.");
  }
  const section = anchor ?? (faults.length ? $("browser") : $(fields.get("section")));
  return { view, section, faults };
}
