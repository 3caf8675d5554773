// What both pages need. Text only ever enters a page as text, never as markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function say(text, tone = "") {
  $("status").textContent = text;
  $("status").className = tone;
}

// One value in a browser's storage, which may be switched off or full.
export function store(storage, key) {
  function attempt(action) {
    try {
      return action();
    } catch {
      return null;
    }
  }
  return {
    get: () => attempt(() => JSON.parse(storage().getItem(key))),
    set: (value) => attempt(() => storage().setItem(key, JSON.stringify(value))),
  };
}

export const OFFLINE = "The server does not answer. Is the command still running?";

export async function call(path, body = {}) {
  let response;
  try {
    response = await fetch(path, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body),
    });
  } catch {
    throw new Error(OFFLINE);
  }
  const result = await response.json().catch(() => ({ error: "The server failed. See its terminal." }));
  if (!response.ok) throw new Error(result.error);
  return result;
}
