// The details of a row, the choices, and the start.

const MOST_PRINTED_IN_FULL = 10,
  PRINTED_PLOT_WIDTH = 700;

function rowsGrid(some, nameOf) {
  return grid(
    ["", "A call", "Measured", "Expected", "Ceiling", "Bound"],
    some.map(row => [
      textCell(link(row, nameOf(row))),
      seconds(row.seconds),
      figure(row.measured || null),
      figure(row.expected || null),
      figure(row.ceiling || null),
      row.bound,
    ]),
  );
}

function peersCard(row) {
  const peers = isMerged ? rows.filter(other => other.subject === row.subject && other.variant === row.variant) : [];
  return card("In each result, in GFLOP/s", "wide", peers.length > 1 && rowsGrid(peers, titleOf));
}

function article(row) {
  const entry = entryOf(row),
    own = html("article");
  const light = lines =>
    own
      .querySelectorAll("[data-line]")
      .forEach(line => line.classList.toggle("lit", lines.includes(Number(line.dataset.line))));
  const about = [
    row.kind,
    placeOf(row),
    row.variant,
    row.region && `in the region ${row.region}`,
    labelOf(row),
    roofs[row.roofs] && `on ${roofs[row.roofs].name}`,
  ];
  return fill(own, {}, [
    html("h2", { tabindex: -1 }, row.kind === "kernel" ? row.name : (entry.name ?? row.name)),
    note(about.filter(Boolean).join(" · ")),
    html(
      "div",
      { class: "cards" },
      peersCard(row),
      row.kind === "kernel" ? kernelCards(entry, light) : timedCards(entry, row),
    ),
  ]);
}

// A function, a region or a launch of one kernel is followed by it. A kernel that stands for its timed function
// follows that, which has the warnings about the time.
function withLoneKernel(row) {
  const isOwner = other => other.kind === "function" && !other.is_headline && other.result === row.result;
  if (row.kind === "kernel") return [...rows.filter(isOwner), row];
  const inner = innerRows(entryOf(row), row);
  return inner.length === 1 ? [row, ...inner] : [row];
}

function drawDetails(some = [state.picked]) {
  const hadFocus = byId("details").contains(document.activeElement);
  replace(byId("details"), [...new Set(some.filter(Boolean).flatMap(withLoneKernel))].map(article));
  for (const source of document.querySelectorAll(".source"))
    source.scrollTop = (source.querySelector(".bound")?.offsetTop ?? 0) - source.clientHeight / 2;
  if (hadFocus) byId("details").querySelector("h2").focus();
}

function pick(row) {
  state.picked = row;
  if (state.listed.includes(row)) state.page = Math.floor(state.listed.indexOf(row) / PAGE_ROWS);
  location.replace(`#${row.number + 1}`);
  byId("picked").textContent = titleOf(row);
  drawTable();
  (state.view === "sweep" ? drawPlot : drawPick)();
  drawDetails();
}

function redraw() {
  const isSweep = state.view === "sweep";
  state.page = 0;
  relist();
  byId("plot-heading").textContent = isSweep ? `Rate against ${sweptName}` : "Roofline";
  byId("at-choice").hidden = isSweep;
  byId("levels").hidden = isSweep || !roofs.length;
  drawPlot();
  drawTable();
}

function tickBox(hidden, key, ...label) {
  const change = event => {
    hidden[event.target.checked ? "delete" : "add"](key);
    redraw();
  };
  return html("label", {}, html("input", { type: "checkbox", checked: !hidden.has(key), change }), " ", label);
}

function addChoices() {
  const speed = name => roofs.length === 1 && ` ${figure(bandwidthOf(roofs[0].machine, name))} GB/s`;
  fill(
    byId("at"),
    {},
    levelNames.map(name => html("option", {}, name)),
  );
  fill(
    byId("levels"),
    {},
    levelNames.map(name => tickBox(state.hiddenLevels, name, lineSample(levelStyle(name)), name, speed(name))),
  );
  fill(
    byId("machines"),
    { hidden: roofs.length < 2 },
    roofs.map(({ name, machine }, i) =>
      tickBox(
        state.hiddenRoofs,
        i,
        lineSample(machineStyle(i)),
        `${name}, ${figure(onlyFigure(machine.peak_gflops.fp64))} GFLOP/s`,
      ),
    ),
  );
  fill(
    byId("results"),
    { hidden: !isMerged },
    results.map(({ label }, i) => tickBox(state.hiddenResults, i, sample(symbol(12, 7, i, true, hue(i))), label)),
  );
  byId("view-choice").hidden = !sweptName;
  byId("inner-choice").hidden = rows.every(row => row.is_headline);
}

function machineWords(machine) {
  const threads = Number(Object.keys(machine.peak_gflops.fp64)[0]);
  return `${machine.name}: ${machine.note ?? machine.description ?? ""}${threads > 1 ? `, with ${threads} threads` : ""}`;
}

function addOrigins() {
  fill(
    byId("footnotes"),
    {},
    footnotes.map(text => [html("br"), text]),
  );
  fill(
    byId("origins"),
    {},
    results.map(({ label, machine, host, processes, notes = [] }) => [
      html(
        "p",
        {},
        label && [html("strong", {}, label), " is on "],
        [machine, host].filter(Boolean).map(machineWords).join("; "),
        processes?.ranks > 1 && `. Figures are for each of ${processes.ranks} ranks.`,
      ),
      list(notes, "warning"),
    ]),
  );
}

// A long list is only built when it is opened.
function folded(title, items, headings, cellsOf) {
  const toggle = ({ target }) => target.children.length === 1 && target.append(grid(headings, items.map(cellsOf)));
  return items.length > 0 && html("details", { toggle }, html("summary", {}, `${title}: ${figure(items.length)}`));
}

function addRest() {
  const gather = key =>
    results.flatMap(result =>
      (result[key] ?? []).map(item => ({ ...item, from: result.label ? `${result.label}: ` : "" })),
    );
  replace(
    byId("rest"),
    folded(
      "Machines",
      roofs,
      ["Name", "fp64 GFLOP/s", "fp32 GFLOP/s", ...levelNames.map(name => `${name} GB/s`)],
      ({ name, machine }) => [
        name,
        ...["fp64", "fp32"].map(key => figure(onlyFigure(machine.peak_gflops[key]))),
        ...levelNames.map(level => figure(bandwidthOf(machine, level))),
      ],
    ),
    folded("Loops that were skipped", gather("skipped"), ["Loop", "Why"], loop => [
      textCell(`${loop.from}${loop.function}, ${placeOf(loop)}`),
      textCell(loop.reason),
    ]),
    folded("Hot functions with no kernel", gather("unmatched_profile"), ["Function", "Of the run"], each => [
      each.from + each.function,
      percent(each.share),
    ]),
    folded(
      "Kinds of copy to and from the GPU",
      gather("copies"),
      ["Direction", "Count", "Size", "Time", "GB/s"],
      copy => [
        copy.from + copy.direction,
        figure(copy.count),
        bytes(copy.bytes),
        seconds(copy.seconds),
        figure(copy.gbps),
      ],
    ),
  );
}

const rowInAddress = () => rows[location.hash.slice(1) - 1];

function listen() {
  const choose = (id, key, read = input => input.value) =>
    byId(id).addEventListener("input", event => {
      state[key] = read(event.target);
      redraw();
    });
  choose("view", "view");
  choose("at", "at");
  choose("find", "find", input => input.value.trim().toLowerCase());
  choose("inner", "showsInner", input => input.checked);
  fill(byId("theme"), { input: event => (document.documentElement.style.colorScheme = event.target.value) });
  fill(byId("earlier"), { click: () => turnPage(-1) });
  fill(byId("later"), { click: () => turnPage(1) });
  fill(byId("table").tBodies[0], { keydown: stepInTable });
  fill(byId("plot"), {
    pointermove: event => showTip(pointNear(event)),
    pointerleave: () => showTip(null),
    blur: () => showTip(null),
    click: event => pointNear(event) && pick(pointNear(event).row),
    keydown: stepInPlot,
  });
  addEventListener("resize", () => byId("plot").clientWidth !== drawn.width && drawPlot());
  addEventListener("hashchange", () => rowInAddress() && rowInAddress() !== state.picked && pick(rowInAddress()));
  addEventListener("beforeprint", () => {
    drawPlot(PRINTED_PLOT_WIDTH);
    drawTable(0, MOST_PRINTED_ROWS);
    drawDetails(state.listed.length <= MOST_PRINTED_IN_FULL ? state.listed : [state.picked]);
  });
  addEventListener("afterprint", () => [drawPlot(), drawTable(), drawDetails()]);
}

addOrigins();
addChoices();
addRest();
drawHeadings();
listen();
relist();
state.picked = rowInAddress() ?? state.listed[0];
redraw();
turnPage(Math.floor(state.listed.indexOf(state.picked) / PAGE_ROWS));
drawDetails();
