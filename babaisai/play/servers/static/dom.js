// What both pages need. Text only ever enters a page as text, never as markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// What a person must match with a tile, or write: a word in capitals, a step, a quotation, a line of
// an answer, the term of a list, and the letter of a move.
const GAME_WORDS = /(\b[A-Z]{2,}\b|\b(?:break|make|goto)\[.*?\]|["“].*?["”]|^(?:Plan|Moves|Objects|Rules):.*|(?<=^- )[a-z, ]+(?=:)|\b[udlrw](?= \())/m;

// A text in which a browser that translates pages leaves the game's words alone.
export const prose = (text) =>
  text.split(GAME_WORDS).map((part, at) => (at % 2 ? element("span", { translate: false }, part) : part));

export function say(text, tone = "") {
  $("status").replaceChildren(...prose(text).filter(Boolean));
  $("status").className = tone;
}

// The style sheet makes a board fit, but never smaller than can be read. The buttons scale that.
export function offerZoom(afterwards = () => {}) {
  let steps = 0;
  for (const [id, step] of [["smaller", -1], ["larger", 1]]) {
    $(id).onclick = () => {
      steps = Math.max(-5, Math.min(steps + step, 5));
      document.body.style.setProperty("--zoom", 1.25 ** steps);
      afterwards();
    };
  }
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
  if (response.ok) return response.json();
  if (response.status >= 500) throw new Error("The server failed. See its terminal.");
  const isJson = response.headers.get("Content-Type")?.includes("json");
  throw new Error(isJson ? (await response.json()).error : await response.text());
}
