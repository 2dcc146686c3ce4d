// A timed function, a region or a GPU launch in full.

function timeWords({ seconds: time, calls, count }) {
  if (isKnown(time?.best))
    return `${seconds(time.best)} at best, ${seconds(time.median)} at the median, with a spread of ${percent(time.spread)}`;
  return (
    time &&
    `${seconds(time.mean)} on average, from ${seconds(time.least)} to ${seconds(time.most)}; ${seconds(time.total)} in ${counted(calls ?? count, "call")}`
  );
}

function measuredCard(entry, row) {
  const { measured, ceiling, imbalance } = entry,
    from = source => (source ? `, from the ${source}` : "");
  const atMost = entry.source?.has_branches ? "at most " : "";
  return card(
    "Answer",
    "",
    facts([
      ["A call", timeWords(entry)],
      ["Rate", measured?.gflops > 0 && `${atMost}${figure(measured.gflops)} GFLOP/s${from(measured.flops_from)}`],
      ["Bandwidth", measured?.gbps > 0 && `${figure(measured.gbps)} GB/s at ${row.level}${from(measured.bytes_from)}`],
      [
        "Ceiling",
        ceiling &&
          `${rateWords(ceiling)}, bound by ${ceiling.bound}; it reaches ${atMost}${percent(measured?.share_of_ceiling)} of that`,
      ],
      ["Energy", measured?.watts && `${figure(measured.watts)} W, ${figure(measured.joules_per_call)} J a call`],
      [
        "Launch",
        entry.grid &&
          `grid ${entry.grid.join(" × ")}, block ${entry.block.join(" × ")}, ${figure(entry.registers)} registers, ` +
            `${bytes(entry.shared_bytes)} shared, occupancy ${percent(entry.occupancy)}`,
      ],
      ["Inside", entry.parent],
      ["Entered by", entry.threads && `${counted(entry.threads, "thread")} on ${counted(entry.ranks, "rank")}`],
      [
        "Imbalance",
        pairs(imbalance)
          .filter(([, share]) => isKnown(share))
          .map(([name, share]) => `${percent(share)} over ${name}`)
          .join(", "),
      ],
      ["Unknown", entry.reason],
    ]),
    list(entry.warnings, "warning"),
  );
}

function workCard({ source, counted: counters, flops, bytes: moved }) {
  const origins = [
    ["The source", flops ?? source?.flops, moved ?? source?.bytes],
    ["The counters", null, counters?.bytes],
  ];
  const levels = [...new Set(origins.flatMap(([, , table]) => Object.keys(table ?? {})))];
  const countedFlops = pairs(counters?.flops)
    .filter(([, count]) => isKnown(count))
    .map(([name, count]) => `${figure(count)} ${name}`)
    .join(", ");
  return card(
    "Work in a call",
    "",
    grid(
      ["From", "FLOPs", ...levels],
      origins
        .filter(([, count, table], i) => (i ? counters : isKnown(count) || table))
        .map(([name, count, table]) => [
          name,
          name === "The counters" ? countedFlops || "–" : figure(count),
          ...levels.map(level => bytes(table?.[level])),
        ]),
    ),
  );
}

function scalingCard({ scaling }) {
  return card(
    "Scaling",
    "",
    grid(
      ["Threads", "Ranks", "A call", "Expected", "GFLOP/s", "Efficiency"],
      (scaling ?? []).map(step => [
        figure(step.threads),
        figure(step.ranks),
        seconds(step.seconds),
        seconds(step.predicted_seconds),
        figure(step.gflops),
        percent(step.efficiency),
      ]),
    ),
  );
}

// An id repeats for each size of a sweep, for each compiler, and for each region that holds the kernel.
function innerRows(entry, row) {
  const ids = entry.kernels ?? entry.source?.kernels ?? [];
  const inner = rows.filter(
    other =>
      other.result === row.result &&
      ids.includes(other.id) &&
      other.variant === row.variant &&
      other.compiler === row.compiler,
  );
  return inner.filter(
    other =>
      row.kind !== "region" ||
      other.region === entry.name ||
      !inner.some(twin => twin.id === other.id && twin.region === entry.name),
  );
}

function timedCards(entry, row) {
  const { ceiling, prediction, measured, source } = entry;
  return [
    measuredCard(entry, row),
    stepsCard(
      [
        ["Its ceiling", ceiling],
        ["Expected", prediction],
        ["Measured", { gflops: measured?.gflops, seconds: row.seconds }],
      ],
      "seconds",
    ),
    workCard(entry),
    scalingCard(entry),
    card(
      "Its kernels",
      "",
      rowsGrid(innerRows(entry, row), other => `${other.name}, ${shortPlaceOf(other)}`),
    ),
    card(
      "What it rests on",
      "",
      list([
        ...(entry.assumptions ?? source?.assumptions ?? []),
        ...(source?.unseen ?? []).map(name => `the work in ${name} is not counted`),
        ...(entry.inputs ?? []).map(input => `${input.name}: ${input.values}`),
      ]),
      conditionFacts(entry.conditions, source?.unset),
    ),
  ];
}
