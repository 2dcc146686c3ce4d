// Figures as people read them, and elements. Text only ever enters the page as a text node or an attribute.

const byId = id => document.getElementById(id);
const isKnown = Number.isFinite;

function fill(node, attributes, children = []) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value != null && value !== false) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child != null && child !== false) node.append(child);
  return node;
}

// An attribute that is a function listens for the event of its name. Children that are null or false are left out.
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function replace(node, ...children) {
  node.replaceChildren();
  fill(node, {}, children);
}

const thousands = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const figure = x => (!isKnown(x) ? "–" : x >= 999.5 ? thousands.format(x) : String(Number(x.toPrecision(3))));
const percent = share => (isKnown(share) ? `${figure(100 * share)}%` : "–");
const counted = (count, noun) => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
const lineList = lines => `line${lines.length > 1 ? "s" : ""} ${lines.join(", ")}`;
const widthWords = bits => (bits > 0 ? `${bits}-bit` : "scalar");
const pairs = table => Object.entries(table ?? {});
const shortened = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

function withUnit(x, step, units) {
  if (!isKnown(x)) return "–";
  while (x >= step - 0.5 && units.length > 1) [x, units] = [x / step, units.slice(1)];
  return `${figure(x)} ${units[0]}`;
}

const seconds = time => withUnit(isKnown(time) ? time * 1e9 : null, 1000, ["ns", "µs", "ms", "s"]);
const bytes = size => withUnit(size, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);

// Work with no FLOPs is rated in bytes, or else in time.
function rateWords(rate) {
  if (rate?.gflops > 0) return `${figure(rate.gflops)} GFLOP/s`;
  return rate?.gbps > 0 ? `${figure(rate.gbps)} GB/s` : seconds(rate?.seconds_per_iteration ?? rate?.seconds);
}

// Each of these is null if it has nothing to show.

function card(title, kind, ...children) {
  return children.flat().some(Boolean)
    ? html("section", { class: `card ${kind}` }, html("h3", {}, title), children)
    : null;
}

const list = (items, kind) =>
  items?.length
    ? html(
        "ul",
        { class: kind },
        items.map(item => html("li", {}, item)),
      )
    : null;
const note = text => html("p", { class: "quiet" }, text);

// From pairs of a term and its text; those with no text are left out.
function facts(terms) {
  const shown = terms.filter(([, text]) => text);
  return shown.length
    ? html(
        "dl",
        {},
        shown.map(([term, text]) => [html("dt", {}, term), html("dd", {}, text)]),
      )
    : null;
}

// A cell is its content, or a td.
function grid(headings, rows, kind) {
  const cell = content => (content instanceof HTMLTableCellElement ? content : html("td", {}, content));
  const isText = column => rows[0][column] instanceof HTMLTableCellElement;
  if (!rows.length) return null;
  return html(
    "div",
    { class: "scrolls" },
    html(
      "table",
      { class: kind },
      html(
        "thead",
        {},
        html(
          "tr",
          {},
          headings.map((text, i) => html("th", { scope: "col", class: isText(i) && "text" }, text)),
        ),
      ),
      html(
        "tbody",
        {},
        rows.map(row => html("tr", {}, row.map(cell))),
      ),
    ),
  );
}

const textCell = (...content) => html("td", { class: "wraps" }, content);
const bar = (share, isHot) =>
  share > 0 ? html("div", { class: isHot ? "bar hot" : "bar", style: `width:${100 * share}%` }) : null;

// Each row is a length, and then its cells. With `marksLongest`, the longest bars stand out.
function barChart(headings, rows, marksLongest) {
  const most = Math.max(...rows.map(([length]) => length));
  return grid(
    [...headings, ""],
    rows.map(([length, ...cells]) => [...cells, bar(length / most, marksLongest && length >= 0.999 * most)]),
    "bars",
  );
}
