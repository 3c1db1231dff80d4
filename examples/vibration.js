// The lowest natural frequencies of a steel cantilever with a square section, beside those of beam theory.
// Usage: node examples/vibration.js [ELEMENTS_ACROSS]
const { amg, gallery, lobpcg } = require('prater');

const [LENGTH, WIDTH] = [1, 0.1];
const [YOUNG_MODULUS, DENSITY] = [210e9, 7850];

async function main(elementsAcross = 6) {
  const across = Number(elementsAcross);
  const side = WIDTH / across;
  const grid = [Math.round(LENGTH / side), across + 1, across + 1];
  // The gallery's elements are unit cubes, and stiffness grows with their side.
  const K = gallery.elasticity(grid, { youngModulus: YOUNG_MODULUS * side });

  // Each element lumps its mass in its corners, so a node on a free face gets half as much.
  const rootMass = Float64Array.from({ length: K.shape[0] }, (_, unknown) => {
    const node = Math.floor(unknown / 3);
    const [x, y, z] = [
      node % grid[0],
      Math.floor(node / grid[0]) % grid[1],
      Math.floor(node / grid[0] / grid[1]),
    ];
    const faces = [x === grid[0] - 1, y % across === 0, z % across === 0].filter(Boolean).length;
    return Math.sqrt((DENSITY * side ** 3) / 2 ** faces);
  });

  // Kx = ω²Mx becomes an ordinary problem for √M x.
  const scales = rootMass.map((root) => 1 / root);
  const A = K.scaleRows(scales).scaleColumns(scales);
  const rigid = gallery.rigidBodyModes(grid);
  const nearNullSpace = Array.from({ length: 6 }, (_, mode) => rigid.column(mode).mul(rootMass));
  const preconditioner = amg(A, { blockSize: 3, nearNullSpace });
  const { values, iterations } = await lobpcg(A, { k: 6, preconditioner, rtol: 1e-6 });

  const hertz = (squared) => (Math.sqrt(squared) / (2 * Math.PI)).toFixed(1);
  const bending = ((1.8751 / LENGTH) ** 4 * YOUNG_MODULUS * WIDTH ** 2) / (12 * DENSITY);
  console.log(`${A.shape[0]} unknowns, ${iterations} iterations.`);
  console.log(`Frequencies: ${Array.from(await values.read(), hertz).join(' ')} Hz`);
  console.log(`Beam theory: ${hertz(bending)} Hz for the first two`);
}

main(...process.argv.slice(2));
