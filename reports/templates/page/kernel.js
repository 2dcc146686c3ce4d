// A kernel in full. Results of earlier releases lack some of the keys.

const tally = counts =>
  pairs(counts)
    .filter(([, count]) => count > 0)
    .map(([name, count]) => `${figure(count)} ${name}`)
    .join(", ");
const settingWords = conditions =>
  pairs(conditions?.set)
    .map(([name, value]) => `${name} = ${value}`)
    .join(", ");

function expectedWords({ prediction, loops }) {
  return [
    rateWords(prediction) +
      (prediction.limits ? `, bound by ${prediction.reason}` : ` as ${widthWords(prediction.vector_bits)} code`),
    `${seconds(prediction.seconds_per_iteration)} an iteration`,
    loops?.length && isKnown(prediction.seconds_per_call) && `${seconds(prediction.seconds_per_call)} a call`,
    prediction.worst && `${rateWords(prediction.worst)} if the indirect subscripts are random`,
    prediction.memory_saturates_at && `memory saturates at ${counted(prediction.memory_saturates_at, "core")}`,
  ]
    .filter(Boolean)
    .join("; ");
}

function compiledWords({ compiled, compiled_unknown }) {
  if (!compiled) return compiled_unknown && `unknown: ${compiled_unknown}`;
  const code = compiled.call
    ? `a call to ${compiled.call}`
    : `${widthWords(compiled.vector_bits)} code, bound by ${compiled.bound}`;
  return `${code}; ${counted(compiled.cycles, "cycle")} an iteration, from ${compiled.compiler} ${compiled.flags}`;
}

function answerCard(kernel) {
  const { ceiling, measured, lightest_path: lightest, gpu } = kernel,
    others = tally(kernel.other_ops);
  return card(
    "Answer",
    "",
    facts([
      [
        "Ceiling",
        ceiling &&
          `${rateWords(ceiling)}, bound by ${ceiling.reason}${ceiling.lines?.length ? ` (${lineList(ceiling.lines)})` : ""}`,
      ],
      ["Expected", kernel.prediction && expectedWords(kernel)],
      [
        "Measured",
        measured &&
          rateWords(measured) +
            (measured.share_of_ceiling ? `, ${percent(measured.share_of_ceiling)} of the ceiling` : ""),
      ],
      ["Compiled", compiledWords(kernel)],
      [
        "Iteration",
        `${counted(kernel.flops, "FLOP")}${kernel.flops ? ` (${tally(kernel.ops)}) in ${kernel.precision}` : ""}, ` +
          `${counted(kernel.loads, "load")}, ${counted(kernel.stores, "store")}${others && `; also ${others}`}`,
      ],
      ["Lightest path", lightest && `${counted(lightest.flops, "FLOP")}, ${counted(lightest.cycles.ports, "cycle")}`],
      [
        "A call",
        isKnown(kernel.iterations)
          ? counted(kernel.iterations, "iteration")
          : `iterations unknown: ${kernel.iterations_unknown}`,
      ],
      [
        "Occupancy",
        gpu?.occupancy &&
          `${percent(gpu.occupancy)} with ${gpu.registers} registers${gpu.occupancy_limit ? `, limited by ${gpu.occupancy_limit}` : ""}`,
      ],
      [
        "Profile",
        kernel.profile &&
          `${percent(kernel.profile.share)} of the run, and ${percent(kernel.profile.saving)} could be saved`,
      ],
    ]),
    list(kernel.warnings, "warning"),
  );
}

// From pairs of a name and a rate, with the time under `timeKey`. Each step is given against the one before it.
function stepsCard(steps, timeKey) {
  const known = steps.filter(([, rate]) => rate?.[timeKey] > 0);
  const change = loss =>
    Math.abs(loss - 1) < 0.02 ? "the same" : `${figure(Math.max(loss, 1 / loss))}× ${loss > 1 ? "slower" : "faster"}`;
  return card(
    "From the roof down",
    "",
    barChart(
      ["Step", "Rate", "Change"],
      known.map(([name, rate], i) => [
        1 / rate[timeKey],
        textCell(name),
        rate.gflops > 0 ? rateWords(rate) : seconds(rate[timeKey]),
        i > 0 && change(rate[timeKey] / known[i - 1][1][timeKey]),
      ]),
    ),
  );
}

function kernelSteps({ ceiling, compiled, prediction, measured }) {
  const limits = pairs(ceiling?.limits)
    .filter(([name]) => name !== "launch" || ceiling.bound === name)
    .sort(([, a], [, b]) => a.seconds_per_iteration - b.seconds_per_iteration);
  return stepsCard(
    [
      ...limits.map(([name, rate]) => [`The limit of ${name}`, rate]),
      ["The machine's roof", ceiling?.roof],
      ["Its ceiling in the core", ceiling?.core],
      ["What the compiler made", compiled],
      ["Its ceiling with its traffic", !compiled && !limits.length && ceiling],
      [compiled ? "What memory allows" : "Expected", prediction],
      ["Measured", measured],
    ],
    "seconds_per_iteration",
  );
}

function adviceCard({ advice }, light) {
  const item = each =>
    html(
      "li",
      { pointerenter: () => light(each.lines ?? []), pointerleave: () => light([]) },
      html(
        "p",
        {},
        html("strong", {}, isKnown(each.speed_up) && `${figure(each.speed_up)}× `, each.summary),
        each.lines?.length > 0 && ` (${lineList(each.lines)})`,
      ),
      each.detail && html("p", { style: "white-space:pre-wrap" }, each.detail),
      each.changes_rounding && html("p", { class: "warning" }, "This changes the rounding."),
      each.rests_on?.length > 0 && note(`Rests on: ${each.rests_on.join("; ")}`),
    );
  return card("Advice, with its predicted gain", "wide", advice?.length > 0 && html("ol", {}, advice.map(item)));
}

function sourceCard({ source, ceiling }) {
  if (!source) return null;
  const costs = new Map((source.costs ?? []).map(cost => [cost.line, cost]));
  const most = Math.max(...[...costs.values()].map(cost => cost.serial));
  const keys = source.costs ? ["flops", "loads", "stores", "ports", "serial"] : [];
  const row = (number, text) =>
    html(
      "tr",
      { "data-line": number, class: ceiling?.lines?.includes(number) && "bound" },
      html("td", {}, String(number)),
      keys.map(key => html("td", {}, costs.get(number)?.[key] > 0 && figure(costs.get(number)[key]))),
      source.costs && html("td", { class: "meter" }, bar(costs.get(number)?.serial / most)),
      html("td", { class: "code" }, text),
    );
  const elsewhere = [...costs.values()].filter(cost => cost.text != null);
  const headings = ["Line", ...(source.costs ? ["FLOPs", "Loads", "Stores", "Port", "Cycles", ""] : []), ""];
  return card(
    "Source",
    "wide splits",
    html(
      "div",
      { class: "source scrolls", tabindex: 0 },
      html(
        "table",
        {},
        html(
          "thead",
          {},
          html(
            "tr",
            {},
            headings.map(text => html("th", { scope: "col" }, text)),
          ),
        ),
        html(
          "tbody",
          {},
          source.lines.map((text, i) => row(source.first_line + i, text)),
          elsewhere.length > 0 && html("tr", {}, html("td", { colspan: headings.length }, "Elsewhere in the file:")),
          elsewhere.map(cost => row(cost.line, cost.text)),
        ),
      ),
    ),
    note(
      (source.costs
        ? "For one scalar iteration. Port: cycles on the busiest port. Cycles: with nothing overlapped. " +
          "A value that repeats counts once. "
        : "") + "The lines in bold are those behind the bound.",
    ),
  );
}

function portsCard({ port_pressure, cycles }) {
  const busy = pairs(port_pressure).filter(([, each]) => each > 0);
  return card(
    "Port pressure",
    "",
    barChart(
      ["Port", "Cycles"],
      busy.map(([name, each]) => [each, name, figure(each)]),
      true,
    ),
    busy.length > 0 &&
      note(
        `For one scalar iteration: ${figure(cycles.ports)} cycles on the busiest port, ${figure(cycles.critical_path)} ` +
          `on the critical path, ${cycles.recurrence > 0 ? `${figure(cycles.recurrence)} in a recurrence, ` : ""}${figure(cycles.serial)} with no overlap.`,
      ),
  );
}

function reuseWords({ loop_line, keeps, bytes: size, levels }) {
  const now = levels.find(level => level.holds)?.name ?? "no cache";
  const limits = levels
    .filter(level => level.while)
    .map(level => `${level.name} while ${level.while}`)
    .join(", ");
  return `${loop_line ? keeps : "Between calls, the data"} can stay in ${limits ? `${limits} (now ${bytes(size)}, in ${now})` : `${now} (${bytes(size)})`}`;
}

function trafficCard(kernel) {
  const levels = Object.keys(kernel.traffic ?? {}),
    byLevel = table => levels.map(level => figure(table?.[level]));
  const patterns = ({ accesses }) => [...new Set(accesses.map(access => access.pattern))].join(", ");
  const total = (name, table) => table && [html("strong", {}, name), textCell(), ...byLevel(table)];
  return card(
    "Traffic, in bytes an iteration",
    "",
    grid(
      ["Array", "Access", ...levels],
      [
        total("In all", kernel.traffic),
        ...(kernel.arrays ?? []).map(array => [
          textCell(array.name),
          textCell([array.read && "read", array.written && "written", patterns(array)].filter(Boolean).join(", ")),
          ...byLevel(array.traffic),
        ]),
        total("Write-back", kernel.write_backs),
        total("At worst", kernel.traffic_worst),
        total("FLOP/byte", kernel.flops > 0 && kernel.intensity),
      ].filter(Boolean),
    ),
    list(kernel.reuse?.map(reuseWords), "quiet"),
  );
}

function loopsCard({ loops = [] }) {
  const verdict = (answer, reason) =>
    textCell((answer == null ? "unproven" : answer ? "yes" : "no") + (!answer && reason ? `: ${reason}` : ""));
  return card(
    "Loops",
    "",
    grid(
      ["Loop", "Trips", "Parallel", "Vectorises"],
      loops.map(loop => [
        textCell(`${loop.variable ?? "loop"}, line ${loop.line}`),
        textCell(isKnown(loop.trips) ? figure(loop.trips) : (loop.trips_formula ?? "unknown")),
        verdict(loop.parallel, loop.reason),
        verdict(loop.vectorises, loop.vector_reason),
      ]),
    ),
  );
}

function warpsCard({ gpu }) {
  return card(
    "Accesses of a warp",
    "splits",
    grid(
      ["Access", "Space", "Pattern", "Sectors", "Conflict ways"],
      (gpu?.accesses ?? []).map(access => [
        textCell(access.reference),
        textCell(access.space),
        textCell(access.pattern),
        figure(access.sectors_per_warp),
        figure(access.conflict_ways),
      ]),
    ),
  );
}

// A launch has its unset names as keys.
function conditionFacts(conditions = {}, unset = []) {
  const whatIf = [
    conditions.cold && "cold caches",
    conditions.fma === false && "no FMA",
    conditions.streaming_stores && "streaming stores",
    conditions.unroll > 1 && `unrolled by ${conditions.unroll}`,
    conditions.assume_no_alias && "no aliasing",
    ...pairs(conditions.taken).map(([line, share]) => `line ${line} holds ${percent(share)} of the time`),
  ];
  return facts([
    ["Sizes", settingWords(conditions)],
    ["Not set", (Array.isArray(unset) ? unset : Object.keys(unset)).join(", ")],
    ["Build", [conditions.compiler, conditions.cflags].filter(Boolean).join(" ")],
    [
      "Run",
      conditions.threads &&
        [counted(conditions.threads, "thread"), counted(conditions.ranks, "rank"), ...whatIf]
          .filter(Boolean)
          .join(", "),
    ],
  ]);
}

function kernelCards(kernel, light) {
  return [
    answerCard(kernel),
    kernelSteps(kernel),
    adviceCard(kernel, light),
    sourceCard(kernel),
    portsCard(kernel),
    trafficCard(kernel),
    loopsCard(kernel),
    warpsCard(kernel),
    card("What it rests on", "", list(kernel.assumptions), conditionFacts(kernel.conditions, kernel.unset)),
    graphCard(kernel, light),
  ];
}
