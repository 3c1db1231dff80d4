// The rows of every front.
import { inRowBlocks, SLICE_WORK } from '../../../cooperative-loops';
import type { WeightedGraph } from '../../../matrix/sparse/ordering/graph';
import { NONE, noIndices } from '../../../permutation';
import { yieldToEventLoop, type Task } from '../../../task';
import type { AssemblyTree } from './assembly-tree';

interface Walk {
  readonly rows: Int32Array;
  readonly vertexFronts: Int32Array;
  readonly twins: Int32Array;
  /** For each front: its first free slot, and the last vertex whose rows it got. */
  readonly nextSlots: Int32Array;
  readonly lastVertex: Int32Array;
  /** The fronts that got the last vertex's rows, its own first. */
  readonly reached: Int32Array;
}

/**
 * For each slot, its row. A row belongs to the fronts on the paths from its entries up to the front that eliminates it.
 * Walking those paths for one row after another fills each front in ascending order, with no sorting. A vertex that is
 * the twin of the one before it needs no walk.
 */
export function* frontRows(
  graph: WeightedGraph,
  tree: AssemblyTree,
  firstSlots: Int32Array,
  twins: Int32Array = new Int32Array(0),
): Task<Int32Array> {
  const { count, vertices, vertexPointers } = tree;
  const rows = new Int32Array(firstSlots[count]);
  const vertexFronts = new Int32Array(vertices.length);
  yield* inRowBlocks(vertexPointers, (begin, end) => locateVertices(tree, vertexFronts, begin, end));
  const [nextSlots, lastVertex, reached] = [firstSlots.slice(), noIndices(count), new Int32Array(count)];
  const walk = { rows, vertexFronts, twins, nextSlots, lastVertex, reached };
  for (let done = 0, position = 0; done < vertices.length;) {
    done = addRows(walk, graph, tree, done, position);
    position = rows[nextSlots[reached[0]] - 1] + 1;
    yield* yieldToEventLoop();
  }
  return rows;
}

function locateVertices(
  { vertices, vertexPointers }: AssemblyTree,
  fronts: Int32Array,
  begin: number,
  end: number,
): void {
  for (let front = begin; front < end; front++)
    for (let k = vertexPointers[front]; k < vertexPointers[front + 1]; k++) fronts[vertices[k]] = front;
}

/** Adds the rows of some vertices, from the one numbered `done` and its `position` on. It gives the new `done`. */
function addRows(
  { rows, vertexFronts, twins, nextSlots, lastVertex, reached }: Walk,
  { pointers, neighbors, weights }: WeightedGraph,
  { parents, vertices }: AssemblyTree,
  done: number,
  position: number,
): number {
  for (let work = 0, count = 0, twin = NONE; work < SLICE_WORK && done < vertices.length; done++) {
    const vertex = vertices[done];
    const home = vertexFronts[vertex];
    if (vertex !== twin || home !== reached[0]) {
      reached[0] = home;
      count = 1;
      for (let p = pointers[vertex], end = pointers[vertex + 1]; p < end; p++, work++) {
        for (
          let front = vertexFronts[neighbors[p]];
          front < home && lastVertex[front] !== vertex;
          front = parents[front]
        ) {
          lastVertex[front] = vertex;
          reached[count++] = front;
        }
      }
    }
    for (const end = position + weights[vertex]; position < end; position++, work += count)
      for (let k = 0; k < count; k++) rows[nextSlots[reached[k]]++] = position;
    twin = twins.length > 0 ? twins[vertex] : NONE;
  }
  return done;
}
