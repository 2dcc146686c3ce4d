// The ranking: a table that sorts, a page at a time.

const PAGE_ROWS = 15,
  MOST_PRINTED_ROWS = 200;

const link = (row, text) => html("button", { class: "link", click: () => pick(row) }, text);
const nameCell = row => [
  html("button", { class: "link" }, row.name),
  " ",
  html(
    "span",
    { class: "quiet" },
    shortPlaceOf(row),
    row.kind === "kernel" && row.compiler && `, ${row.compiler}`,
    row.caveats,
  ),
];
const figureColumn = (heading, key, words = figure) => ({
  heading,
  value: row => row[key],
  cell: row => words(row[key]),
});
const textColumn = (heading, value, cell = value) => ({ heading, value, cell, isText: true });
const rateColumn = (heading, key) => ({
  heading,
  value: row => row[key] || null,
  cell: row => figure(row[key] || null),
});

// A column that no row has a figure for is left out.
const columns = [
  textColumn("Name", row => row.name.toLowerCase(), nameCell),
  textColumn("Result", labelOf, row => shortened(labelOf(row), 28)),
  figureColumn(sweptName ?? "Size", "size"),
  figureColumn("Could save", "saving", percent),
  figureColumn("A call", "seconds", seconds),
  figureColumn("Iteration", "iteration", seconds),
  { heading: "FLOP/byte", value: row => intensityOf(row) || null, cell: row => figure(intensityOf(row) || null) },
  rateColumn("Measured", "measured"),
  rateColumn("Expected", "expected"),
  rateColumn("Ceiling", "ceiling"),
  textColumn("Bound", row => row.bound),
  figureColumn("Advice", "gain", gain => (gain ? `${figure(gain)}×` : "–")),
].filter((column, i) => i === 0 || rows.some(row => column.value(row) != null));

// A third press goes back to the ranking.
function sortBy(column) {
  const first = column.isText ? 1 : -1;
  state.sort =
    state.sort?.column !== column
      ? { column, sign: first }
      : state.sort.sign === first
        ? { column, sign: -first }
        : null;
  state.page = 0;
  relist();
  drawTable();
}

function drawHeadings() {
  replace(
    byId("table").tHead,
    html(
      "tr",
      {},
      columns.map(column =>
        html(
          "th",
          { scope: "col", class: column.isText && "text" },
          html("button", { class: "link", click: () => sortBy(column) }, column.heading),
        ),
      ),
    ),
  );
}

// Only the picked row, or else the first, is a stop for Tab. The arrow keys reach the others.
function drawTable(first = state.page * PAGE_ROWS, count = PAGE_ROWS) {
  const table = byId("table"),
    body = table.tBodies[0],
    shown = state.listed.slice(first, first + count);
  const hadFocus = body.contains(document.activeElement);
  columns.forEach(
    (column, i) =>
      (table.tHead.rows[0].cells[i].ariaSort =
        state.sort?.column !== column ? null : state.sort.sign > 0 ? "ascending" : "descending"),
  );
  replace(
    body,
    shown.map(row =>
      html(
        "tr",
        { "aria-current": row === state.picked && "true", click: () => pick(row) },
        columns.map(column => html("td", { class: column.isText && "text" }, column.cell(row))),
      ),
    ),
  );
  const buttons = [...body.querySelectorAll("button")],
    stop = Math.max(shown.indexOf(state.picked), 0);
  buttons.forEach((button, i) => (button.tabIndex = i === stop ? 0 : -1));
  if (hadFocus) buttons[stop]?.focus();
  byId("earlier").hidden = byId("later").hidden = state.listed.length <= PAGE_ROWS;
  byId("count").textContent = shown.length
    ? `${figure(first + 1)} to ${figure(first + shown.length)} of ${figure(state.listed.length)}`
    : "Nothing to list";
}

function turnPage(step) {
  state.page = Math.max(0, Math.min(state.page + step, Math.ceil(state.listed.length / PAGE_ROWS) - 1));
  drawTable();
}

function stepInTable(event) {
  const step = { ArrowUp: -1, ArrowDown: 1, PageUp: -PAGE_ROWS, PageDown: PAGE_ROWS, Home: -Infinity, End: Infinity }[
    event.key
  ];
  if (!step) return;
  event.preventDefault();
  const from = state.page * PAGE_ROWS + event.target.closest("tr").sectionRowIndex;
  pick(state.listed[Math.max(0, Math.min(from + step, state.listed.length - 1))]);
}
