import { yieldToEventLoop, type Task } from '../../../../task';
import type { WeightedGraph } from '../graph';
import { sumOf } from '../../../../permutation';
import type { IndexArena } from '../workspace';
import { cheaperOf, costOf, SEPARATOR, type Bisection } from './bisection';
import { coarsen } from './coarsen';
import { multilevelPays, type Effort } from './effort';
import { LevelSets } from './level-sets';
import { Refiner } from './refine';

/** Coarsening ends at this many vertices, or when a level keeps more than `STALLED_SHARE` of them. */
const COARSEST_SIZE = 100;
const STALLED_SHARE = 0.8;
/** Rival bisections are all refined on levels with up to this share of the edges, where that costs little. */
const RIVALS_SHARE = 0.05;

/**
 * A small vertex separator with sides of like weight. Refined level sets cost a third as much as the
 * multilevel method, and on regular grids they are better, as they cut along diagonals. On unstructured
 * meshes they are worse, so the multilevel method follows where the factorization would repay it.
 */
export function* findSeparator(graph: WeightedGraph, effort: Effort, workspace: IndexArena): Task<Bisection> {
  const levels = new LevelSets(graph, workspace);
  const first = levels.bisectFrom(0);
  if (first.weights[SEPARATOR] === 0) return first;
  const refiner = new Refiner(graph.size, workspace);
  refiner.refine(graph, first);
  yield* yieldToEventLoop();
  const best = cheaperOf(first, refiner.refine(graph, levels.bisectFrom(levels.farthest)));
  if (!multilevelPays(effort, graph.size, costOf(best))) return best;
  return (yield* multilevelBisections(graph, refiner, workspace)).reduce(cheaperOf, best);
}

/** Bisects a coarse graph, and refines the result on each finer one (Karypis and Kumar, 1998). */
function multilevelBisections(
  finest: WeightedGraph,
  refiner: Refiner,
  workspace: IndexArena,
): Task<Bisection[]> {
  const mostWeight = Math.ceil((3 * sumOf(finest.weights)) / COARSEST_SIZE);
  function* bisect(graph: WeightedGraph, edgeWeights?: Int32Array): Task<Bisection[]> {
    yield* yieldToEventLoop();
    const coarse =
      graph.size > COARSEST_SIZE ? coarsen(graph, edgeWeights, mostWeight, workspace) : undefined;
    if (!coarse || coarse.graph.size > STALLED_SHARE * graph.size) {
      return initialBisections(graph, workspace).map((bisection) => refiner.refine(graph, bisection));
    }
    let rivals = yield* bisect(coarse.graph, coarse.edgeWeights);
    if (graph.neighbors.length > RIVALS_SHARE * finest.neighbors.length) rivals = [rivals.reduce(cheaperOf)];
    yield* yieldToEventLoop();
    return rivals.map(({ parts, weights }) => {
      const projected = project(parts, coarse.aggregateOf, workspace.take(graph.size));
      return refiner.refine(graph, { parts: projected, weights });
    });
  }
  return bisect(finest);
}

/** Level sets around two arbitrary vertices, and around the farthest vertex from each. */
function initialBisections(graph: WeightedGraph, workspace: IndexArena): Bisection[] {
  const levels = new LevelSets(graph, workspace);
  return [0, graph.size >> 1].flatMap((root) => [
    levels.bisectFrom(root),
    levels.bisectFrom(levels.farthest),
  ]);
}

function project(coarseParts: Int32Array, aggregateOf: Int32Array, parts: Int32Array): Int32Array {
  for (let vertex = 0; vertex < parts.length; vertex++) parts[vertex] = coarseParts[aggregateOf[vertex]];
  return parts;
}
