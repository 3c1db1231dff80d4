// Compares eigenvalues and singular values with SciPy's, on every Matrix Market file in a folder.
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { program } = require('commander');
const prater = require('../dist');
const { listOption, positiveNumber } = require('./harness/options');
const { formatCheck } = require('./harness/report');

const K = 6;
const RTOL = 1e-8;

program
  .description(
    'Prints the differences from SciPy, over the norm of the matrix or, if iterative, over the value.',
  )
  .argument('<folder>', 'where the .mtx and .mtx.gz files are')
  .option('--most <rows>', 'the largest matrix for the dense methods', positiveNumber, 2000)
  .addOption(listOption('--only <names>', 'the files to take, without their endings'))
  .parse();
const [folder] = program.args;
const { most, only } = program.opts();

const greatest = (numbers) => numbers.reduce((a, b) => Math.max(a, b), 0);

/** Gives the difference to show, and whether it is within n·ε·‖A‖. */
function dense(differences, { norm }) {
  const error = greatest(differences) / norm;
  return { error, passes: error <= differences.length * Number.EPSILON };
}

/** Holds each value to what the residual rule allows. */
function iterative(values, expected, { norm }) {
  const sizes = expected.map((value) => Math.max(Math.abs(value), (100 * Number.EPSILON * norm) / RTOL));
  const error = greatest(apart(values, expected).map((difference, i) => difference / sizes[i]));
  return { error, passes: error <= RTOL };
}

const apart = (values, expected) => expected.map((value, i) => Math.abs(values.getSync(i) - value));

/** How far each of SciPy's values is from the nearest one found, over its condition number. */
function nearest(found, { eig, cosines }) {
  const [re, im] = [found.real().readSync(), found.imag().readSync()];
  const distances = (i) => re.map((_, j) => Math.hypot(re[j] - eig[2 * i], im[j] - eig[2 * i + 1]));
  return cosines.map((cosine, i) => cosine * Math.min(...distances(i)));
}

const methods = {
  eigh: (A, known) => dense(apart(prater.eighSync(A.toDense()).values, known.eigh), known),
  svd: (A, known) => dense(apart(prater.svdSync(A.toDense()).s, known.svd), known),
  eig: (A, known) => dense(nearest(prater.eigSync(A.toDense()).values, known), known),
  eigsh: (A, known) => iterative(prater.eigshSync(A, { k: K }).values, known.eigsh, known),
  shifted: (A, known) => iterative(prater.eigshSync(A, { k: K, sigma: 0 }).values, known.shifted, known),
  eigs: (A, known) => iterative(prater.eigsSync(A, { k: K }).values.abs(), known.eigs, known),
  svds: (A, known) => iterative(prater.svdsSync(A, { k: K }).s, known.svds, known),
};

function cellOf(compare, A, known) {
  try {
    const { error, passes } = compare(A, known);
    if (passes) return formatCheck(error);
    throw new Error(formatCheck(error));
  } catch (error) {
    process.exitCode = 1;
    return `failed: ${error.message}`;
  }
}

const printRow = (cells) => console.log(`| ${cells.join(' | ')} |`);
const header = ['', 'Shape', ...Object.keys(methods)];
printRow(header);
printRow(header.map(() => '---'));
for (const file of fs.readdirSync(folder)) {
  const name = file.replace(/\.mtx(\.gz)?$/, '');
  if (name === file || (only && !only.includes(name))) continue;
  const args = [
    '-B',
    '-Wignore::DeprecationWarning',
    path.join(__dirname, 'peers/spectra_reference.py'),
    path.join(folder, file),
    K,
    most,
  ];
  const known = JSON.parse(execFileSync(process.env.PYTHON ?? 'python3', args, { encoding: 'utf8' }));
  known.norm = known.svds[0];
  const A = prater.SparseMatrix.loadSync(path.join(folder, file));
  const cells = Object.entries(methods).map(([method, compare]) =>
    known[method] ? cellOf(compare, A, known) : '',
  );
  printRow([name, A.shape.join('×'), ...cells]);
  A.dispose();
}
