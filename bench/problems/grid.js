// Diffusion on a box with fixed boundary values, by 7-point finite volumes. All are symmetric positive definite.

/** `conductance(x, y, z, axis)` belongs to the face below that cell along the axis, and is asked once per face. */
function diffusion([nx, ny, nz], conductance) {
  const plane = nx * ny;
  const rows = plane * nz;
  const entries = 7 * rows - 2 * (plane + ny * nz + nx * nz);
  const rowPointers = new Int32Array(rows + 1);
  const columnIndices = new Int32Array(entries);
  const values = new Float64Array(entries);
  let count = 0;
  const put = (column, value) => {
    columnIndices[count] = column;
    values[count++] = value;
  };

  // A cell's upper faces are the lower faces of later cells.
  const northFaces = new Float64Array(nx);
  const topFaces = new Float64Array(plane);
  for (let z = 0, row = 0; z < nz; z++) {
    for (let y = 0; y < ny; y++) {
      let east = conductance(0, y, z, 0);
      for (let x = 0; x < nx; x++, row++) {
        const west = east;
        const south = y > 0 ? northFaces[x] : conductance(x, 0, z, 1);
        const bottom = z > 0 ? topFaces[y * nx + x] : conductance(x, y, 0, 2);
        east = conductance(x + 1, y, z, 0);
        const north = (northFaces[x] = conductance(x, y + 1, z, 1));
        const top = (topFaces[y * nx + x] = conductance(x, y, z + 1, 2));

        if (z > 0) put(row - plane, -bottom);
        if (y > 0) put(row - nx, -south);
        if (x > 0) put(row - 1, -west);
        put(row, west + east + south + north + bottom + top);
        if (x < nx - 1) put(row + 1, -east);
        if (y < ny - 1) put(row + nx, -north);
        if (z < nz - 1) put(row + plane, -top);
        rowPointers[row + 1] = count;
      }
    }
  }
  return { rowPointers, columnIndices, values };
}

const constantGrid = (size) => diffusion(size, () => 1);

const variableGrid = (size, random) => diffusion(size, () => 0.5 + random.uniform());

/** The variable grid, cut into 8×8×8 blocks of which about half conduct 10⁴ times better. */
function jumpGrid(size, random) {
  const BLOCKS = 8;
  const materials = random.array(BLOCKS ** 3, 0, 1).map((draw) => (draw < 0.5 ? 1 : 1e4));
  // Indexed by coordinate + 1, since the cells just outside the box are looked up too.
  const [blockX, blockY, blockZ] = size.map((cells) =>
    Int32Array.from(
      { length: cells + 2 },
      (_, i) => (Math.min(Math.max(i - 1, 0), cells - 1) * BLOCKS) / cells,
    ),
  );
  const material = (x, y, z) => materials[(blockZ[z + 1] * BLOCKS + blockY[y + 1]) * BLOCKS + blockX[x + 1]];

  return diffusion(size, (x, y, z, axis) => {
    const above = material(x, y, z);
    const below = material(axis === 0 ? x - 1 : x, axis === 1 ? y - 1 : y, axis === 2 ? z - 1 : z);
    return ((0.5 + random.uniform()) * 2 * above * below) / (above + below);
  });
}

module.exports = { constantGrid, jumpGrid, variableGrid };
