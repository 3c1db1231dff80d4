const { solveSync, SparseMatrix } = require('prater');

const { x } = solveSync(SparseMatrix.loadSync('A.mtx'), [4, 7]);
console.log(Array.from(x.readSync(), (value) => value.toFixed(6)).join());
