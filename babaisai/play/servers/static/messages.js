// A model's messages, as a person sees them.

import { element, prose } from "./dom.js";

export function message({ role, parts }, tileSize) {
  const part = ({ text, picture }) =>
    picture
      ? scrolling(element("img", { src: picture, alt: "A board", onload: ({ target }) => measure(target, tileSize) }))
      : element("div", { className: "text" }, ...paragraphs(text));
  const mine = role === "assistant";
  return element(
    "section",
    { className: mine ? "message mine" : "message", translate: !mine },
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

// A board that is too large for the screen scrolls in a box of its own.
const scrolling = (board) => element("div", { className: "board", translate: false }, board);

// The pixels stay those that a model gets.
function measure({ style, naturalWidth, naturalHeight }, tileSize) {
  style.setProperty("--width", `${naturalWidth * 1.5}px`);
  style.setProperty("--ratio", naturalWidth / naturalHeight);
  style.setProperty("--columns", tileSize ? naturalWidth / tileSize : 0);
}

// A board whose first line has an empty corner has numbers for its columns and rows.
function row(cells, table) {
  const isNumbered = (table.rows[0]?.cells[0].textContent ?? cells[0]) === "";
  const tag = (column) => (isNumbered && !(column && table.rows.length) ? "th" : "td");
  const look = (cell) => ({ className: cell === "#" ? "block" : /[A-Z]/.test(cell) ? "word" : "" });
  const stack = (cell) => cell.split(/(?<=\+)/).flatMap((name) => [name, element("wbr")]);
  return element("tr", {}, ...cells.map((cell, column) => element(tag(column), look(cell), ...stack(cell))));
}

// Boards given as text keep their words, but have their columns lined up.
function paragraphs(text) {
  const piece = /^(\.|#|([A-Z\d_-]+|[a-z\d_-]+)(:[a-z]+)?(@[udlr])?)$/;
  const isRow = (line) => line.includes(" ") && line.trim().split(/ +|\+/).every((token) => piece.test(token));
  const [nodes, lines] = [[], text.trim().split("\n")];
  for (const [at, line] of lines.entries()) {
    if (line === "```") continue;
    // A heading such as "A turn" looks like a row too, but stands alone.
    const hasNeighbour = [lines[at - 1], lines[at + 1]].some((other = "") => other === "```" || isRow(other));
    if (!(isRow(line) && hasNeighbour)) {
      const className = /^ +- /.test(line) ? "item inner" : /^(-|\d\.) /.test(line) ? "item" : "";
      nodes.push(element("p", { className }, ...prose(line.trim())));
      continue;
    }
    if (nodes.at(-1)?.className !== "board") nodes.push(scrolling(element("table")));
    const table = nodes.at(-1).firstChild;
    table.append(row(line.split(/ +/), table));
  }
  return nodes;
}
