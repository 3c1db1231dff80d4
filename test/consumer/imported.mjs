import { solve, SparseMatrix } from 'prater';

const { x } = await solve(await SparseMatrix.load('A.mtx'), [4, 7]);
console.log(Array.from(await x.read(), (value) => value.toFixed(6)).join());
