// A stand-in for a tetrahedral mesh: random points in a cube, each coupled to all within one unit of it.
// Degrees scatter as in a Delaunay mesh, and the numbering is an advancing front's.
const { sortByKey } = require('./host');

const MEAN_NEIGHBOURS = 14.5;
// Keeps the matrix definite where a few points have no path to the boundary.
const MASS = 1e-4;

/** Random points, sorted into unit cells so that neighbours are found among 27 cells. */
function scatterPoints(count, side, random) {
  const cells = Math.ceil(side);
  const axes = [0, 1, 2].map(() => random.array(count, 0, side));
  const cellOf = (_, i) => axes.reduceRight((cell, axis) => cell * cells + Math.floor(axis[i]), 0);
  const { starts, order } = sortByKey(new Int32Array(count).map(cellOf), cells ** 3);
  const [x, y, z] = axes.map((axis) => axis.map((_, i) => axis[order[i]]));
  return { x, y, z, cells, starts };
}

const squaredDistance = ({ x, y, z }, i, j) => (x[i] - x[j]) ** 2 + (y[i] - y[j]) ** 2 + (z[i] - z[j]) ** 2;

/** Adjacency lists in CSR form. Each point is among its own neighbours. */
function connect(points) {
  const { x, y, z, cells, starts } = points;
  const pointers = new Int32Array(x.length + 1);
  const neighbours = new Int32Array(Math.ceil(2 * MEAN_NEIGHBOURS * x.length));
  const first = (coordinate) => Math.max(Math.floor(coordinate) - 1, 0);
  const end = (coordinate) => Math.min(Math.floor(coordinate) + 2, cells);
  for (let i = 0, count = 0; i < x.length; i++) {
    for (let cellZ = first(z[i]); cellZ < end(z[i]); cellZ++) {
      for (let cellY = first(y[i]); cellY < end(y[i]); cellY++) {
        const line = (cellZ * cells + cellY) * cells;
        for (let j = starts[line + first(x[i])], stop = starts[line + end(x[i])]; j < stop; j++) {
          if (squaredDistance(points, i, j) < 1) neighbours[count++] = j;
        }
      }
    }
    pointers[i + 1] = count;
  }
  return { pointers, neighbours };
}

/** A breadth-first numbering: `order` lists the points by row, and `rowOf` is its inverse. */
function advanceFront({ pointers, neighbours }) {
  const order = new Int32Array(pointers.length - 1);
  const rowOf = new Int32Array(order.length).fill(-1);
  let numbered = 0;
  const visit = (point) => {
    if (rowOf[point] >= 0) return;
    rowOf[point] = numbered;
    order[numbered++] = point;
  };
  for (let seed = 0, front = 0; seed < order.length; seed++) {
    for (visit(seed); front < numbered; front++) {
      for (let k = pointers[order[front]]; k < pointers[order[front] + 1]; k++) visit(neighbours[k]);
    }
  }
  return { order, rowOf };
}

/** A weighted graph Laplacian, tied to the cube's faces: symmetric positive definite. */
function mesh(rows, random) {
  const side = Math.cbrt((rows * 4 * Math.PI) / (3 * MEAN_NEIGHBOURS));
  const points = scatterPoints(rows, side, random);
  const { pointers, neighbours } = connect(points);
  const { order, rowOf } = advanceFront({ pointers, neighbours });

  const rowPointers = new Int32Array(rows + 1);
  order.forEach(
    (point, row) => (rowPointers[row + 1] = rowPointers[row] + pointers[point + 1] - pointers[point]),
  );
  const columnIndices = new Int32Array(rowPointers[rows]);
  const values = new Float64Array(rowPointers[rows]);
  const next = rowPointers.slice();
  // Filling the symmetric matrix column by column leaves every row sorted.
  order.forEach((point, column) => {
    const onBoundary = [points.x, points.y, points.z].some(
      (axis) => axis[point] < 1 || axis[point] > side - 1,
    );
    const diagonal = next[column];
    values[diagonal] = MASS + (onBoundary ? 1 + random.uniform() : 0);
    for (let k = pointers[point]; k < pointers[point + 1]; k++) {
      const entry = next[rowOf[neighbours[k]]]++;
      columnIndices[entry] = column;
      if (entry === diagonal) continue;
      values[entry] = -1 / (0.25 + squaredDistance(points, point, neighbours[k]));
      values[diagonal] -= values[entry];
    }
  });
  return { rowPointers, columnIndices, values };
}

module.exports = { mesh };
