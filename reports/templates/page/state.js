// The data, and what the reader has chosen.

const { results, roofs, rows, footnotes } = JSON.parse(byId("index").textContent);
rows.forEach((row, number) => (row.number = number));

const isMerged = results[0].label != null;
const sweptName = results.every(result => result.sweep === results[0].sweep) ? results[0].sweep : null;
const levelNames = [...new Set(roofs.flatMap(({ machine }) => machine.memory.map(level => level.name)))].sort(
  (a, b) => (a === "memory") - (b === "memory"),
);

const state = {
  view: sweptName ? "sweep" : "roofline",
  at: "", // the level whose intensity is plotted; "" for each point's furthest
  // Every level of several machines is a thicket, so those that no point stands at start hidden.
  hiddenLevels: new Set(
    roofs.length > 1 ? levelNames.filter(name => name !== "memory" && !rows.some(row => row.level === name)) : [],
  ),
  hiddenRoofs: new Set(),
  hiddenResults: new Set(),
  showsInner: false,
  find: "",
  sort: null, // a column and a sign; null for the order of the ranking
  page: 0,
  listed: [], // the rows that pass these choices, in order
  picked: null,
};

// An entry in full is only parsed when it is needed, which is what lets a large report open at once.
const entryOf = row => JSON.parse(byId(`entry-${row.number}`).textContent);
const labelOf = row => results[row.result].label;
const placeOf = (row, file = row.file) => (file ? `${file}:${row.line}` : "");
const shortPlaceOf = row => placeOf(row, row.file.split("/").pop());
const titleOf = row => [row.name, shortPlaceOf(row), row.variant, labelOf(row)].filter(Boolean).join(", ");
const rateOf = row => row.measured ?? row.expected;
const intensityOf = row => (!state.at || state.at === row.level ? row.intensity : row.intensities?.[state.at]);

function isListed(row) {
  const text = () => `${row.name} ${placeOf(row)} ${row.bound ?? ""} ${labelOf(row) ?? ""}`.toLowerCase();
  return (
    (row.is_headline || state.showsInner) &&
    !state.hiddenResults.has(row.result) &&
    !state.hiddenRoofs.has(row.roofs) &&
    (!state.find || text().includes(state.find))
  );
}

// What is unknown comes last in either direction.
function inOrder(a, b) {
  if (!state.sort) return (a.rank ?? rows.length) - (b.rank ?? rows.length) || a.number - b.number;
  const [x, y] = [a, b].map(state.sort.column.value);
  if (x == null || y == null) return (x == null) - (y == null);
  return state.sort.sign * (x < y ? -1 : x > y ? 1 : 0);
}

function relist() {
  state.listed = rows.filter(isListed).sort(inOrder);
}
