// The roofline, and the plot of a sweep.

const SHAPES = [
  "m-4.5,0a4.5,4.5 0 1,0 9,0a4.5,4.5 0 1,0 -9,0",
  "m-4,-4h8v8h-8z",
  "m0,-5.5l5,9h-10z",
  "m0,-5.5l5.5,5.5l-5.5,5.5l-5.5,-5.5z",
  "m0,5.5l5,-9h-10z",
];
const DASHES = ["none", "7 4", "2 3", "9 3 2 3", "12 6"];
const HUES = 7,
  MOST_STEMS = 60,
  MOST_SERIES = 7,
  HOVER_REACH = 24;

const hue = index => `color:var(--hue-${index % HUES})`;
const hasOwnHues = isMerged && roofs.length > 1;

// Hues tell merged results apart, and dashes the levels. In one result it is the levels that have hues.
const levelStyle = level => ({
  style: isMerged ? "color:var(--quiet)" : hue(levelNames.indexOf(level)),
  "stroke-dasharray": DASHES[isMerged ? (levelNames.length - 1 - levelNames.indexOf(level)) % DASHES.length : 0],
});
const machineStyle = index =>
  hasOwnHues
    ? { style: hue(roofs[index].result) }
    : isMerged
      ? {}
      : { "stroke-dasharray": DASHES[index % DASHES.length] };
const markHue = (row, level = state.at || row.level) => hue(isMerged ? row.result : levelNames.indexOf(level));

const line = (points, style = {}, kind = "") =>
  svg("path", { class: `line ${kind}`, d: `M${points.join("L")}`, ...style });
const symbol = (x, y, shape, isFilled, style) =>
  svg("path", {
    class: isFilled ? "mark filled" : "mark",
    d: `M${x.toFixed(1)},${y.toFixed(1)}${SHAPES[shape % SHAPES.length]}`,
    style,
  });
const sample = content => svg("svg", { width: 24, height: 14, "aria-hidden": "true" }, content);
const lineSample = style =>
  sample(
    line(
      [
        [0, 7],
        [24, 7],
      ],
      style,
    ),
  );

// Where each point was drawn, and the layers that change without the rest.
let drawn = { points: [] };

// A function from a figure to its place, with its ends and its ticks.
function logScale(figures, margin, from, to) {
  const known = figures.filter(x => x > 0);
  const low = known.reduce((a, b) => Math.min(a, b), known[0] ?? 1) / margin;
  const high = known.reduce((a, b) => Math.max(a, b), known[0] ?? 1) * margin;
  const decades = Math.log10(high / low),
    room = Math.abs(to - from) / decades,
    ticks = [];
  for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; power += Math.ceil(45 / room))
    ticks.push(...(room > 150 ? [1, 2, 5] : [1]).map(digit => Number(`${digit}e${power}`)));
  const place = x => from + room * Math.sign(to - from) * Math.log10(x / low);
  return Object.assign(place, { low, high, from, to, ticks: ticks.filter(tick => tick >= low && tick <= high) });
}

function axes(x, y, xName, yName = "GFLOP/s") {
  const tickWords = tick => (tick >= 1e6 || tick < 1e-3 ? tick.toExponential() : figure(tick));
  return svg(
    "g",
    { class: "axis" },
    x.ticks.map(tick => [
      svg("path", { class: "grid", d: `M${x(tick)},${y.from}V${y.to}` }),
      svg("text", { x: x(tick), y: y.from + 16, "text-anchor": "middle" }, tickWords(tick)),
    ]),
    y.ticks.map(tick => [
      svg("path", { class: "grid", d: `M${x.from},${y(tick)}H${x.to}` }),
      svg("text", { x: x.from - 6, y: y(tick) + 4, "text-anchor": "end" }, tickWords(tick)),
    ]),
    line(
      [
        [x.from, y.to],
        [x.from, y.from],
        [x.to, y.from],
      ],
      {},
      "thin",
    ),
    svg("text", { x: (x.from + x.to) / 2, y: y.from + 34, "text-anchor": "middle" }, xName),
    svg("text", { x: 0, y: 12 }, yName),
  );
}

const onlyFigure = table => Object.values(table ?? {})[0];
const bandwidthOf = (machine, name) => onlyFigure(machine.memory.find(level => level.name === name)?.gbps);

// The machines that are chosen, with the peaks that their points need and the levels that are chosen.
function shownRoofs() {
  const isShown = index =>
    !state.hiddenRoofs.has(index) &&
    (!rows.length || rows.some(row => row.roofs === index && !state.hiddenResults.has(row.result)));
  return [...roofs.keys()].filter(isShown).map(index => {
    const { machine } = roofs[index],
      hasSingle = state.listed.some(row => row.roofs === index && row.is_single);
    return {
      index,
      peaks: (hasSingle ? ["fp32", "fp64"] : ["fp64"]).map(name => ({
        name,
        gflops: onlyFigure(machine.peak_gflops[name]),
      })),
      levels: machine.memory
        .filter(level => !state.hiddenLevels.has(level.name))
        .map(level => ({ name: level.name, gbps: onlyFigure(level.gbps) })),
    };
  });
}

function roofLines({ index, peaks, levels }, x, y) {
  const top = peaks[0].gflops,
    fastest = Math.max(0, ...levels.map(level => level.gbps));
  return [
    levels.map(({ name, gbps }) => {
      const start = Math.max(x.low, y.low / gbps);
      return line(
        [
          [x(start), y(start * gbps)],
          [x(top / gbps), y(top)],
        ],
        { ...levelStyle(name), ...machineStyle(index), "data-roof": name },
      );
    }),
    peaks.map(({ gflops }) =>
      line(
        [
          [fastest ? x(Math.max(x.low, gflops / fastest)) : x.from, y(gflops)],
          [x.to, y(gflops)],
        ],
        machineStyle(index),
      ),
    ),
  ];
}

// The peaks of several machines lie too close for labels, and are named beside their tick boxes.
function peakLabels(shown, x, y) {
  return (
    shown.length === 1 &&
    shown[0].peaks.map(({ name, gflops }, i) =>
      svg(
        "text",
        { class: "halo", x: x.to - 2, y: y(gflops) + (i ? 15 : -5), "text-anchor": "end" },
        `${name} peak ${figure(gflops)}`,
      ),
    )
  );
}

// Filled at the measured rate and open at the expected one, with a stem to a bar at the ceiling.
function mark(row, at, y, style, hasStem) {
  const top = row.ceiling > 0 && hasStem ? y(row.ceiling) : null;
  return [
    top != null && svg("path", { class: "line thin", style, d: `M${at},${y(rateOf(row))}V${top}m-4,0h8` }),
    row.expected > 0 && symbol(at, y(row.expected), row.result, false, style),
    row.measured > 0 && symbol(at, y(row.measured), row.result, true, style),
  ];
}

const ratesOf = row => [row.measured, row.expected, row.ceiling];

function roofline(box) {
  const shown = shownRoofs(),
    points = state.listed.filter(row => intensityOf(row) > 0 && rateOf(row) > 0);
  const ridges = shown.flatMap(({ peaks, levels }) => levels.map(level => peaks[0].gflops / level.gbps));
  const levelled =
    points.length <= MOST_STEMS ? points.flatMap(row => levelNames.map(name => row.intensities?.[name])) : [];
  const x = logScale([0.25, ...ridges, ...levelled, ...points.map(intensityOf)], 2, box.left, box.right);
  const feet = shown.flatMap(({ levels }) => levels.map(level => level.gbps * x.low * 2));
  const y = logScale(
    [...feet, ...shown.flatMap(({ peaks }) => peaks.map(peak => peak.gflops)), ...points.flatMap(ratesOf)],
    1.8,
    box.bottom,
    box.top,
  );
  return {
    x,
    y,
    points: points.map(row => ({ row, x: x(intensityOf(row)), y: y(rateOf(row)) })),
    content: [
      axes(x, y, "Arithmetic intensity (FLOP/byte)"),
      shown.map(each => roofLines(each, x, y)),
      svg(
        "g",
        { id: "marks" },
        points.map(row => mark(row, x(intensityOf(row)), y, markHue(row), points.length <= MOST_STEMS)),
      ),
      peakLabels(shown, x, y),
    ],
  };
}

// The first few series of the table, and that of the picked row.
function sweptSeries() {
  const seriesOf = row => JSON.stringify([row.result, row.kind, row.name, row.file, row.line]);
  const all = Map.groupBy(
    state.listed.filter(row => row.size > 0),
    seriesOf,
  );
  const series = [...all.values()].slice(0, MOST_SERIES),
    own = state.picked && all.get(seriesOf(state.picked));
  if (own && !series.includes(own)) series[MOST_SERIES - 1] = own;
  return series.map(each => each.toSorted((a, b) => a.size - b.size));
}

// A copy of a row that is rated in iterations, which work with no FLOPs has too.
function inIterations(row) {
  const { ceiling, prediction, measured, iterations } = entryOf(row);
  const rate = of => 1e-9 / (of?.seconds_per_iteration ?? (of?.seconds ?? of?.seconds_per_call) / iterations) || null;
  return { ...row, ceiling: rate(ceiling), expected: rate(prediction), measured: rate(measured) };
}

function sweep(box) {
  const listed = sweptSeries(),
    hasFlops = listed.flat().every(row => rateOf(row) > 0);
  const series = listed
    .map(each => (hasFlops ? each : each.map(inIterations).filter(rateOf)))
    .filter(each => each.length);
  const points = series.flat();
  const x = logScale(
    points.map(row => row.size),
    1.15,
    box.left,
    box.right,
  );
  const y = logScale(points.flatMap(ratesOf), 1.4, box.bottom, box.top);
  const curve = (each, key) => each.filter(row => row[key] > 0).map(row => [x(row.size), y(row[key])]);
  const lineOf = (places, style, kind) => places.length > 0 && line(places, style, kind);
  return {
    x,
    y,
    points: points.map(row => ({ row: rows[row.number], x: x(row.size), y: y(rateOf(row)) })),
    key: series.map(([row], i) => [lineSample({ style: hue(i) }), titleOf({ ...row, variant: "" })]),
    content: [
      axes(x, y, sweptName, hasFlops ? undefined : "Iterations a nanosecond"),
      svg(
        "g",
        { id: "marks" },
        series.map((each, i) => [
          lineOf(curve(each, "ceiling"), { style: hue(i), "stroke-dasharray": DASHES[1] }, "thin"),
          lineOf(curve(each, "expected"), { style: hue(i) }),
          each.map(row => mark(row, x(row.size), y, hue(i), false)),
        ]),
      ),
    ],
  };
}

function drawLegend() {
  const has = key => drawn.points.some(({ row }) => row[key] != null),
    missing = state.listed.length - drawn.points.length;
  const ceiling =
    state.view === "sweep"
      ? lineSample({ "stroke-dasharray": DASHES[1] })
      : sample(
          line(
            [
              [7, 3],
              [17, 3],
              [12, 3],
              [12, 14],
            ],
            {},
            "thin",
          ),
        );
  replace(
    byId("legend"),
    [
      has("measured") && [sample(symbol(12, 7, 0, true)), "measured"],
      has("expected") && [sample(symbol(12, 7, 0, false)), "expected"],
      has("ceiling") && [ceiling, "ceiling"],
      ...(drawn.key ?? []),
    ].map(item => item && html("span", {}, item)),
    missing > 0 &&
      html(
        "span",
        { class: "quiet" },
        `${figure(missing)} not drawn${state.view === "sweep" ? "" : ", for want of FLOPs or of traffic at this level"}`,
      ),
  );
}

// A picked kernel also shows where it stands at each other level.
function levelMarks(row, { x, y }) {
  const places = Map.groupBy(
    levelNames.filter(name => row.intensities?.[name] > 0),
    name => Math.round(drawn.x(row.intensities[name]) / 12),
  );
  let right = -Infinity,
    depth = 0;
  return [...places.values()]
    .map(names => ({ names, at: drawn.x(row.intensities[names.at(-1)]) }))
    .filter(({ at }) => at >= drawn.x.from && at <= drawn.x.to)
    .sort((a, b) => a.at - b.at)
    .map(({ names, at }) => {
      const text = names.join(", ");
      depth = at - 3.5 * text.length < right ? depth + 1 : 0;
      right = Math.max(right, at + 3.5 * text.length + 8);
      return [
        line(
          [
            [x, y],
            [at, y],
          ],
          { "stroke-dasharray": DASHES[2] },
          "thin",
        ),
        line([
          [at, y - 4],
          [at, y + 4],
        ]),
        svg(
          "text",
          {
            class: "halo",
            x: at,
            y: y > drawn.y.from - 55 ? y - 14 - 13 * depth : y + 23 + 13 * depth,
            "text-anchor": "middle",
          },
          text,
        ),
      ];
    });
}

function drawPick() {
  const point = drawn.points.find(({ row }) => row === state.picked);
  replace(
    drawn.pick,
    point && [
      state.view === "roofline" && [
        !isMerged && levelMarks(point.row, point),
        mark(point.row, point.x, drawn.y, markHue(point.row), true),
      ],
      svg("circle", { class: "ring", cx: point.x, cy: point.y, r: 9 }),
    ],
  );
}

function drawPlot(width = byId("plot").clientWidth) {
  const height = Math.round(Math.min(Math.max(0.66 * width, 300), 480));
  const box = { left: 56, right: width - 16, top: 22, bottom: height - 40 };
  drawn = { ...(state.view === "sweep" ? sweep : roofline)(box), width, pick: svg("g"), hover: svg("g") };
  replace(byId("plot"), svg("svg", { viewBox: `0 0 ${width} ${height}` }, drawn.content, drawn.pick, drawn.hover));
  drawPick();
  drawLegend();
}

function pointNear(event) {
  const { left, top } = byId("plot").getBoundingClientRect();
  const distance = point => Math.hypot(point.x - event.clientX + left, point.y - event.clientY + top);
  const nearest = drawn.points.reduce(
    (best, point) => (distance(point) < distance(best) ? point : best),
    drawn.points[0],
  );
  return nearest && distance(nearest) < HOVER_REACH ? nearest : null;
}

function showTip(point) {
  const tip = byId("tip"),
    row = point?.row,
    rate = x => x > 0 && `${figure(x)} GFLOP/s`;
  tip.hidden = !point;
  replace(drawn.hover, point && svg("circle", { class: "line thin", cx: point.x, cy: point.y, r: 9 }));
  if (!point) return;
  replace(
    tip,
    html("strong", {}, titleOf(row)),
    facts([
      ["Measured", rate(row.measured)],
      ["Expected", rate(row.expected)],
      ["Ceiling", rate(row.ceiling)],
      ["Bound", row.bound],
      ["Intensity", intensityOf(row) > 0 && `${figure(intensityOf(row))} FLOP/byte at ${state.at || row.level}`],
    ]),
  );
  const { left, top } = byId("plot").getBoundingClientRect();
  tip.style.left = `${Math.max(0, Math.min(left + point.x + 14, document.documentElement.clientWidth - tip.offsetWidth))}px`;
  tip.style.top = `${top + point.y + (top + point.y + 14 + tip.offsetHeight > innerHeight ? -14 - tip.offsetHeight : 14)}px`;
}

// Left and right go along the axis; up and down go by rate.
function stepInPlot(event) {
  const [axis, step] =
    { ArrowLeft: ["x", -1], ArrowRight: ["x", 1], ArrowUp: ["y", -1], ArrowDown: ["y", 1] }[event.key] ?? [];
  if (event.key === "Escape") showTip(null);
  if (!axis || !drawn.points.length) return;
  event.preventDefault();
  const points = drawn.points.toSorted((a, b) => a[axis] - b[axis]);
  const { row } = points.at((points.findIndex(point => point.row === state.picked) + step) % points.length);
  pick(row);
  showTip(drawn.points.find(point => point.row === row));
}
