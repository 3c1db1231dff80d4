// R-MAT (Chakrabarti, Zhan and Faloutsos, 2004), with Graph 500's parameters and shuffled vertices.
const { sortByKey } = require('./host');

const EDGES_PER_VERTEX = 16;
// One random byte picks a quadrant, with probabilities near 0.57, 0.19, 0.19 and 0.05.
const QUADRANT_OF_BYTE = new Uint8Array(256).fill(1, 146).fill(2, 195).fill(3, 244);

function shuffledLabels(count, random) {
  const labels = new Int32Array(count);
  for (let i = 0; i < count; i++) {
    const j = Math.floor(random.uniform() * (i + 1));
    labels[i] = labels[j];
    labels[j] = i;
  }
  return labels;
}

function drawEdges(levels, random) {
  const labels = shuffledLabels(2 ** levels, random);
  const sources = new Int32Array(EDGES_PER_VERTEX * labels.length);
  const targets = new Int32Array(sources.length);
  for (let edge = 0; edge < sources.length; edge++) {
    let source = 0;
    let target = 0;
    for (let level = 0, bits = 0; level < levels; level++) {
      bits = level % 4 === 0 ? random.bits() : bits >> 8;
      const quadrant = QUADRANT_OF_BYTE[bits & 255];
      source = (source << 1) | (quadrant >> 1);
      target = (target << 1) | (quadrant & 1);
    }
    sources[edge] = labels[source];
    targets[edge] = labels[target];
  }
  return { sources, targets };
}

/** A directed graph with random weights, on `vertices` rounded up to a power of two. Many rows are empty. */
function powerLaw(vertices, random) {
  const levels = Math.ceil(Math.log2(vertices));
  const rows = 2 ** levels;
  const { sources, targets } = drawEdges(levels, random);
  const { starts, order } = sortByKey(sources, rows);
  const columns = order.map((edge) => targets[edge]);

  const rowPointers = new Int32Array(rows + 1);
  let count = 0;
  for (let row = 0; row < rows; row++) {
    for (const column of columns.subarray(starts[row], starts[row + 1]).sort()) {
      if (count === rowPointers[row] || column !== columns[count - 1]) columns[count++] = column;
    }
    rowPointers[row + 1] = count;
  }
  return { rowPointers, columnIndices: columns.subarray(0, count), values: random.array(count, 0, 1) };
}

module.exports = { powerLaw };
