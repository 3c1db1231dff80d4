import { createContext, solve, SparseMatrix, Vector } from 'prater';
import { devices } from 'prater/opencl';

const { id } = createContext({ devices: devices({ type: 'cpu' }).slice(0, 1) });
using A = await SparseMatrix.load('A.mtx', { dtype: 'float64', context: id });
using result = await solve(A, Vector.from([4, 7], { context: id }));
const values: Float64Array = await result.x.read();
console.log(Array.from(values, (value) => value.toFixed(6)).join());
