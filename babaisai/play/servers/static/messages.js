// A model's messages, as a person sees them.

import { element } from "./dom.js";

export function message({ role, parts }) {
  const part = ({ text, picture }) =>
    picture
      ? element("img", { src: picture, alt: "A board", onload: enlarge })
      : element("div", { className: "text" }, ...paragraphs(text));
  const mine = role === "assistant";
  return element(
    "section",
    { className: mine ? "message mine" : "message" },
    mine ? element("h2", {}, "You") : "",
    ...parts.map(part),
  );
}

// The position of the cell that a click fell on, in a picture or a table. The border has none.
export function cellAt({ target, offsetX, offsetY }, tileSize) {
  if (target.matches("td")) return `(${target.cellIndex + 1}, ${target.parentNode.rowIndex + 1})`;
  if (!target.matches("img") || !tileSize) return null;
  const [columns, rows] = [target.naturalWidth / tileSize, target.naturalHeight / tileSize];
  const [x, y] = [(offsetX / target.width) * columns, (offsetY / target.height) * rows].map(Math.floor);
  return x > 0 && y > 0 && x < columns - 1 && y < rows - 1 ? `(${x}, ${y})` : null;
}

// The pixels stay those that a model gets.
function enlarge({ target }) {
  target.style.setProperty("--width", `${target.naturalWidth * 1.5}px`);
  target.style.setProperty("--ratio", target.naturalWidth / target.naturalHeight);
}

// A board whose first line has an empty corner has numbers for its columns and rows.
function row(cells, table) {
  const isNumbered = (table.rows[0]?.cells[0].textContent ?? cells[0]) === "";
  const tag = (column) => (isNumbered && !(column && table.rows.length) ? "th" : "td");
  return element("tr", {}, ...cells.map((cell, column) => element(tag(column), {}, cell)));
}

// Boards given as text keep their words, but have their columns lined up.
function paragraphs(text) {
  const piece = /^(\.|#|([A-Z\d_-]+|[a-z\d_-]+)(:[a-z]+)?(@[udlr])?)$/;
  const isRow = (line) => line.includes(" ") && line.trim().split(/ +|\+/).every((token) => piece.test(token));
  const nodes = [];
  for (const line of text.trim().split("\n")) {
    if (line === "```") continue;
    if (!isRow(line)) {
      nodes.push(element("p", {}, line));
      continue;
    }
    if (nodes.at(-1)?.tagName !== "TABLE") nodes.push(element("table"));
    nodes.at(-1).append(row(line.split(/ +/), nodes.at(-1)));
  }
  return nodes;
}
