// Where the factors of a sparse pattern lie in a team's workspace. The tables have the names of the kernel's parameters.
import { forEachIndex, forEachRow } from '../../cooperative-loops';
import { PANEL } from '../../kernels/batch/lu';
import { reverseCuthillMcKee } from '../../matrix/sparse/ordering/bandwidth';
import type { CountedTree } from '../../matrix/sparse/ordering/elimination-tree';
import { graphOf, subgraph, type Graph, type GraphPattern } from '../../matrix/sparse/ordering/graph';
import { accumulate, identityOrder, noIndices, positionsIn, reorder } from '../../permutation';
import type { Task } from '../../task';

export interface FactorLayout {
  readonly slots: number;
  /** The multiplications of one factorization. */
  readonly updates: number;
  readonly tables: Readonly<Record<string, Int32Array>>;
}

/** The tables for a pattern whose rows and columns are eliminated in these orders. */
export const orderTables = (
  { columnIndices }: GraphPattern,
  rows: Int32Array,
  columns = rows,
): Record<'row_order' | 'column_order' | 'entry_columns', Int32Array> => ({
  row_order: rows,
  column_order: columns,
  entry_columns: reorder(positionsIn(columns), columnIndices),
});

/** The envelope after reverse Cuthill-McKee, with room above the diagonal for any row swaps. */
export function* bandLayout(pattern: GraphPattern): Task<FactorLayout> {
  const [size] = pattern.shape;
  const rows = yield* reverseCuthillMcKee(yield* graphOf(pattern));
  const [tables, positions] = [orderTables(pattern, rows), positionsIn(rows)];
  const [bottoms, rights] = [identityOrder(size), identityOrder(size)];
  yield* forEachRow(pattern.rowPointers, (row, start, end) => {
    const i = positions[row];
    for (const j of tables.entry_columns.subarray(start, end)) {
      bottoms[j] = Math.max(bottoms[j], i);
      rights[i] = Math.max(rights[i], j);
    }
  });
  for (const reach of [bottoms, rights])
    for (let k = 1; k < size; k++) reach[k] = Math.max(reach[k], reach[k - 1]);

  const endColumns = bottoms.map((bottom) => rights[bottom] + 1);
  const [starts, diagonals] = [new Int32Array(size + 1), new Int32Array(size)];
  let updates = 0;
  for (let k = 0, top = 0; k < size; k++) {
    while (endColumns[top] <= k) top++;
    diagonals[k] = starts[k] + k - top;
    starts[k + 1] = diagonals[k] + bottoms[k] - k + 1;
    updates += (bottoms[k] - k + 1) * (endColumns[k] - k);
  }
  return {
    slots: starts[size],
    updates,
    tables: { ...tables, column_starts: starts, diagonal_slots: diagonals, end_columns: endColumns },
  };
}

/** The rows below the diagonal in each column of L, ascending. Row i is the union of the tree's paths from its entries up to i. */
function* lowerStructure(graph: Graph, { order, parents, counts }: CountedTree): Task<Graph> {
  const { size, pointers: starts, neighbors } = yield* subgraph(graph, order);
  const pointers = accumulate(Int32Array.from({ length: size + 1 }, (_, k) => k && counts[k - 1] - 1));
  const [next, rows, visitors] = [pointers.slice(), new Int32Array(pointers[size]), noIndices(size)];
  yield* forEachRow(starts, (i, start, end) => {
    for (let p = start; p < end; p++) {
      for (let k = neighbors[p]; k < i && visitors[k] !== i; k = parents[k]) {
        visitors[k] = i;
        rows[next[k]++] = i;
      }
    }
  });
  return { size, pointers, neighbors: rows };
}

/** Columns of L and U together, where U has the pattern of Lᵀ. */
function filledColumns({
  size,
  pointers,
  neighbors,
}: Graph): Record<'starts' | 'diagonals' | 'rows', Int32Array> {
  const lengths = Int32Array.from({ length: size + 1 }, (_, k) => k && pointers[k] - pointers[k - 1] + 1);
  for (const j of neighbors) lengths[j + 1]++;
  const starts = accumulate(lengths);
  const [diagonals, rows] = [starts.slice(0, size), new Int32Array(starts[size])];
  for (let k = 0; k < size; k++) {
    const below = neighbors.subarray(pointers[k], pointers[k + 1]);
    for (const j of below) rows[diagonals[j]++] = k;
    rows[diagonals[k]] = k;
    rows.set(below, diagonals[k] + 1);
  }
  return { starts, diagonals, rows };
}

/** Cuts each supernode into panels, and gives for each pivot how many follow it in its panel. */
function panelRests({ parents, counts }: CountedTree): Int32Array {
  const rests = new Int32Array(parents.length);
  for (let k = rests.length - 2; k >= 0; k--)
    if (parents[k] === k + 1 && counts[k] === counts[k + 1] + 1) rests[k] = (rests[k + 1] + 1) % PANEL;
  return rests;
}

/** For pivots on the diagonal, in the order of `tree`. That is the tree of `graph`, in which row i goes with `columnOf[i]`. */
export function* sparseLayout(
  pattern: GraphPattern,
  graph: Graph,
  tree: CountedTree,
  columnOf: Int32Array,
): Task<FactorLayout> {
  const { size } = graph;
  const { starts, diagonals, rows } = filledColumns(yield* lowerStructure(graph, tree));
  const next = accumulate(
    Int32Array.from({ length: size + 1 }, (_, k) => k && tree.counts[k - 1] * (tree.counts[k - 1] - 1)),
  );
  const [updates, slotOfRow] = [new Int32Array(next[size]), new Int32Array(size)];
  yield* forEachIndex(size, (j) => {
    for (let slot = starts[j]; slot < starts[j + 1]; slot++) slotOfRow[rows[slot]] = slot;
    for (let slot = starts[j]; slot < diagonals[j]; slot++) {
      const k = rows[slot];
      for (let source = diagonals[k]; source < starts[k + 1]; source++)
        updates[next[k]++] = slotOfRow[rows[source]];
    }
    return (diagonals[j] - starts[j] + 1) * tree.counts[j];
  });

  const tables = orderTables(pattern, tree.order, reorder(columnOf, tree.order));
  const [positions, entrySlots] = [positionsIn(tree.order), new Int32Array(tables.entry_columns.length)];
  yield* forEachRow(pattern.rowPointers, (row, start, end) => {
    for (let p = start; p < end; p++)
      entrySlots[p] = rows.indexOf(positions[row], starts[tables.entry_columns[p]]);
  });
  return {
    slots: rows.length,
    updates: updates.length,
    tables: {
      ...tables,
      column_starts: starts,
      diagonal_slots: diagonals,
      slot_rows: rows,
      entry_slots: entrySlots,
      updates,
      panel_rests: panelRests(tree),
    },
  };
}
