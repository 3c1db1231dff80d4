// Ranks the nodes of a graph. An entry (i, j) of the Matrix Market file is a link from i to j, with its weight.
// Usage: node examples/pagerank.js FILE
const { expr, powerIteration, SparseMatrix, Vector } = require('prater');

/** The chance of following a link instead of jumping to any node. */
const DAMPING = 0.85;

async function main(file) {
  const links = await SparseMatrix.load(file);
  const [n, columns] = links.shape;
  if (n !== columns || links.toCSRSync().values.some((weight) => weight < 0))
    throw new Error(`${file} is no graph. It must be square, with no negative weight.`);
  const degrees = links.sum({ axis: 1 });
  const shares = Vector.zeros(n).assign(expr`${degrees} > 0 ? ${DAMPING} / ${degrees} : 0`);
  const follow = links.scaleRows(shares).T;

  // The jumps would make the matrix dense. They spread evenly whatever no link has carried on.
  const surfer = {
    shape: links.shape,
    dtype: links.dtype,
    apply(x, y) {
      follow.apply(x, y);
      y.assign(expr`${y} + ${(x.sum() - y.sum()) / n}`);
    },
  };
  const { vector, iterations } = await powerIteration(surfer);

  const ranks = await vector.div(vector.sum()).read();
  const best = [...ranks.keys()].sort((a, b) => ranks[b] - ranks[a]).slice(0, 10);
  console.log(`${n} nodes, ${links.nnz} links, ${iterations} iterations.`);
  for (const node of best) console.log(`Node ${node + 1}: ${ranks[node].toFixed(6)}`);
}

function fail(message) {
  console.error(message);
  process.exitCode = 2;
}

if (process.argv.length === 3) main(process.argv[2]).catch((error) => fail(error.message));
else fail('Usage: node examples/pagerank.js FILE');
