import { InvalidArgumentError, Option } from 'commander';
import { complexOf, dtypeNames, isComplex, isFloat, type FloatDType } from '../dtype';
import { SparseMatrix } from '../matrix/sparse/sparse-matrix';
import {
  checkSolveOptions,
  methodChoices,
  preconditionerChoices,
  type SolveOptions,
} from '../solvers/options';
import { Vector } from '../vector/vector';
import { commandOnDevice } from './device-option';
import { tidilyOnInterrupt } from './interrupt';
import { solveAndReport } from './report';
import { withProgress } from './terminal';

/** The solver's own options, and those that name files or concern the output. */
interface Flags extends Omit<SolveOptions, 'x0' | 'out'> {
  rhs?: string;
  x0?: string;
  out?: string;
  dtype?: FloatDType;
  json?: boolean;
  device?: string;
}

function parseNumber(text: string): number {
  if (text.trim() === '' || Number.isNaN(Number(text)))
    throw new InvalidArgumentError('It must be a number.');
  return Number(text);
}

async function run(path: string, flags: Flags): Promise<void> {
  const { rhs, x0, out, dtype, json, device, ...solverFlags } = flags;
  const options = checkSolveOptions(solverFlags);
  const loaded = await withProgress('reading', (update) =>
    SparseMatrix.load(path === '-' ? process.stdin : path, {
      dtype,
      onProgress: (done, total) => update(done / (total ?? Infinity)),
    }),
  );
  const load = async (file: string | undefined): Promise<Vector | undefined> =>
    file === undefined ? undefined : Vector.load(file, { dtype });
  const given = [await load(rhs), await load(x0)];

  const A = given.some((vector) => vector && isComplex(vector.dtype))
    ? loaded.astype(complexOf(loaded.dtype))
    : loaded;
  const [b, start] = given.map((vector) => vector?.astype(A.dtype));
  const ones = (): Vector => Vector.ones(A.shape[1], { dtype: A.dtype });
  const { x } = await solveAndReport(A, b ?? A.matvec(ones()), { ...options, x0: start }, json);
  if (out !== undefined) await tidilyOnInterrupt((signal) => x.save(out, { signal }));
}

export const solveCommand = commandOnDevice('solve')
  .description(
    'solve A x = b; the exit status is 0 if solved, 1 if not converged, 2 for bad input or no device',
  )
  .argument('<matrix>', 'a Matrix Market file, gzipped or not; - for standard input')
  .option('-b, --rhs <file>', 'the right-hand side (default: A times a vector of ones)')
  .option('-o, --out <file>', 'where to write x, once it has converged')
  .option('--x0 <file>', 'where to start')
  .option('--json', 'print the result, without x, as JSON')
  .addOption(
    new Option('--dtype <dtype>', "the dtype to compute in (default: the file's)").choices(
      dtypeNames.filter(isFloat),
    ),
  )
  .addOption(new Option('-m, --method <name>', 'the method').choices(methodChoices).default('auto'))
  .addOption(
    new Option('-p, --preconditioner <name>', 'the preconditioner')
      .choices(preconditionerChoices)
      .default('auto'),
  )
  .option(
    '--rtol <number>',
    'the relative tolerance (default: 1e-8, or 1e-5 in single precision)',
    parseNumber,
  )
  .option('--atol <number>', 'the absolute tolerance', parseNumber)
  .addOption(new Option('--relative-to <what>', 'what rtol is relative to').choices(['b', 'initial']))
  .option('--max-iterations <count>', 'the iteration limit', parseNumber)
  .option('--restart <count>', 'the iterations in a GMRES cycle', parseNumber)
  .option('--mixed-precision', 'iterate in single precision and refine in double')
  .action(run);
