// Runs a solve for the command line, and tells how it went.
import { isDouble } from '../dtype';
import { ConvergenceError } from '../errors';
import type { SparseMatrix } from '../matrix/sparse/sparse-matrix';
import type { SolveOptions } from '../solvers/options';
import type { SolveResult } from '../solvers/result';
import { solve } from '../solvers/solver';
import type { Vector } from '../vector/vector';
import { plotConvergence, withProgress } from './terminal';

function print(A: SparseMatrix, result: SolveResult): void {
  const { converged, reason, iterations, residual, method, preconditioner, timings } = result;
  const count = (value: number): string => value.toLocaleString('en-US');
  const lines = {
    device: A.context.device.name,
    matrix: `${A.shape.map(count).join(' × ')}, ${count(A.nnz)} entries, ${A.dtype}`,
    method: `${method}, preconditioner ${preconditioner}`,
    result: `${converged ? 'converged' : 'not converged'} (${reason}) after ${count(iterations)} iterations`,
    residual: residual.toExponential(2),
    time: `${timings.setup.toFixed(1)} ms set-up, ${timings.solve.toFixed(1)} ms solve`,
  };
  for (const [label, text] of Object.entries(lines)) console.log(label.padEnd(10) + text);
  plotConvergence(result.history);
}

/** Prints the result even if it did not converge, and then passes the error on. */
export async function solveAndReport(
  A: SparseMatrix,
  b: Vector,
  options: SolveOptions,
  asJson = false,
): Promise<SolveResult> {
  const report = (result: SolveResult): void =>
    asJson ? console.log(JSON.stringify({ ...result, x: undefined })) : print(A, result);
  const goal = Math.log(Math.max(1e-16, options.rtol ?? (isDouble(A.dtype) ? 1e-8 : 1e-5)));
  try {
    const result = await withProgress('solving', (update) =>
      solve(A, b, {
        ...options,
        onProgress: ({ iterations, residual }) =>
          update(Math.log(residual) / goal, `iteration ${iterations}, residual ${residual.toExponential(1)}`),
      }),
    );
    report(result);
    return result;
  } catch (error) {
    if (error instanceof ConvergenceError) report(error.result as SolveResult);
    throw error;
  }
}
