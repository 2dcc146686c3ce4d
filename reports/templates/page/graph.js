// A data-flow graph in layers. A node's inputs always come before it in the list.

const LAYER_HEIGHT = 40,
  NODE_HEIGHT = 20,
  NODE_GAP = 8,
  LETTER_WIDTH = 6.7,
  MOST_NODES_AT_ONCE = 400,
  SWEEPS = 4;

// Each node goes as low as its users allow, which keeps a load beside its first use. One with no users goes
// just under its inputs.
function layersOf(boxes) {
  for (const box of boxes.toReversed()) box.height = Math.max(-1, ...box.users.map(user => user.height ?? 0)) + 1;
  for (const box of boxes.filter(box => !box.users.length && box.inputs.length))
    box.height = Math.min(...box.inputs.map(input => input.height)) - 1;
  const layers = [];
  for (const box of boxes) (layers[box.height] ??= []).push(box);
  return layers.filter(Boolean).reverse();
}

// Each node wants to be over the middle of its neighbours. Those that would overlap move as one block.
function settle(layer, neighboursOf) {
  for (const box of layer) {
    const neighbours = neighboursOf(box);
    box.wish = neighbours.length ? neighbours.reduce((sum, other) => sum + other.x, 0) / neighbours.length : box.x;
  }
  const blocks = [];
  for (const box of layer.sort((a, b) => a.wish - b.wish)) {
    let block = { boxes: [box], width: box.width + NODE_GAP, left: box.wish - (box.width + NODE_GAP) / 2 };
    while (blocks.length && blocks.at(-1).left + blocks.at(-1).width > block.left) {
      const last = blocks.pop(),
        boxes = [...last.boxes, ...block.boxes];
      const left = (last.left * last.boxes.length + (block.left - last.width) * block.boxes.length) / boxes.length;
      block = { boxes, left, width: last.width + block.width };
    }
    blocks.push(block);
  }
  for (let { boxes, left } of blocks)
    for (const box of boxes) [box.x, left] = [left + (box.width + NODE_GAP) / 2, left + box.width + NODE_GAP];
}

function layOut(nodes) {
  const boxes = nodes.map(node => {
    const text = shortened(node.kind === "fma" ? `${node.label} fma` : node.label, 28);
    return { node, text, width: Math.max(24, 10 + LETTER_WIDTH * text.length), x: 0, users: [] };
  });
  for (const box of boxes) (box.inputs = box.node.inputs.map(i => boxes[i])).forEach(input => input.users.push(box));
  const layers = layersOf(boxes);
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const layer of layers.toReversed()) settle(layer, box => box.users);
    for (const layer of layers) settle(layer, box => [...box.inputs, ...box.users]);
  }
  layers.forEach((layer, depth) => layer.forEach(box => (box.y = NODE_HEIGHT + depth * LAYER_HEIGHT)));
  return boxes;
}

function edge(from, to) {
  const [top, foot] = [from.y + NODE_HEIGHT / 2, to.y - NODE_HEIGHT / 2],
    middle = (top + foot) / 2;
  return svg("path", {
    class: from.node.critical && to.node.critical && "critical",
    d: `M${from.x},${top}C${from.x},${middle} ${to.x},${middle} ${to.x},${foot}`,
  });
}

function carryEdge(from, to, distance) {
  const [start, end] = [from, to].map(box => box.x + box.width / 2),
    side = Math.max(start, end) + 40;
  return svg(
    "path",
    { class: "carry", d: `M${start},${from.y}C${side},${from.y + 10} ${side},${to.y - 10} ${end},${to.y}` },
    svg("title", {}, `${counted(distance, "iteration")} later`),
  );
}

// `light` is called with the line of the node under the pointer.
function drawGraph({ nodes, carries }, light) {
  const boxes = layOut(nodes);
  const left = boxes.reduce((least, box) => Math.min(least, box.x - box.width / 2), Infinity) - 40;
  const width = boxes.reduce((most, box) => Math.max(most, box.x + box.width / 2), -Infinity) + 40 - left;
  const height = boxes.reduce((most, box) => Math.max(most, box.y), 0) + NODE_HEIGHT;
  return svg(
    "svg",
    {
      width,
      height,
      viewBox: `${left} 0 ${width} ${height}`,
      role: "img",
      "aria-label": `A graph of ${counted(nodes.length, "node")}`,
    },
    boxes.map(box => box.inputs.map(input => edge(input, box))),
    carries.map(({ from, to, distance }) => carryEdge(boxes[from], boxes[to], distance)),
    boxes.map(({ node, text, width, x, y }) =>
      svg(
        "g",
        {
          class: `${node.kind} ${node.critical ? "critical" : ""}`,
          pointerenter: () => light([node.line]),
          pointerleave: () => light([]),
        },
        svg("title", {}, `${node.label}: ${node.kind}, line ${node.line}`),
        svg("rect", {
          x: x - width / 2,
          y: y - NODE_HEIGHT / 2,
          width,
          height: NODE_HEIGHT,
          rx: ["load", "store", "register"].includes(node.kind) ? 0 : 10,
        }),
        svg("text", { x, y: y + 4 }, text),
      ),
    ),
  );
}

function graphCard({ dag, cycles }, light) {
  if (!dag?.nodes.length) return null;
  const holder = html("div", { class: "graph scrolls fits", tabindex: 0 }),
    draw = () => replace(holder, drawGraph(dag, light));
  if (dag.nodes.length <= MOST_NODES_AT_ONCE) draw();
  else holder.append(html("button", { class: "screen", click: draw }, `Draw its ${figure(dag.nodes.length)} nodes`));
  return card(
    "Data flow",
    "wide",
    note(
      `One iteration, from the top down. The heavy line is the critical path, of ` +
        `${counted(cycles?.critical_path, "cycle")}.${dag.carries.length ? " A dashed line goes to a later iteration." : ""}`,
    ),
    html(
      "label",
      { class: "screen" },
      html("input", { type: "checkbox", change: () => holder.classList.toggle("fits") }),
      " At full size",
    ),
    holder,
  );
}
