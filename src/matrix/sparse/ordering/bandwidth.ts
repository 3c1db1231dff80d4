import { forEachIndex, forEachRow, repeatWhile } from '../../../cooperative-loops';
import type { Task } from '../../../task';
import { degreeOf, subgraph, type Graph } from './graph';
import { LevelSearch, type LevelStructure } from './levels';
import { groupByKey, NONE, noIndices, reorder } from '../../../permutation';

/** Numbers each component breadth first from a pseudo-peripheral vertex, taking neighbors by rising degree. */
export function cuthillMcKee(graph: Graph): Task<Int32Array> {
  return orderComponents(graph, (search) => {
    return function* (root) {
      const [near, far] = yield* search.pseudoDiameter(root);
      return (far.width < near.width ? far : near).vertices;
    };
  });
}

/** The reverse of `cuthillMcKee`, which has the same bandwidth and never a larger profile. */
export function* reverseCuthillMcKee(graph: Graph): Task<Int32Array> {
  return (yield* cuthillMcKee(graph)).reverse();
}

/**
 * After Gibbs, Poole and Stockmeyer, "An algorithm for reducing the bandwidth and profile of a sparse
 * matrix" (1976): combines the level structures from both ends of a pseudo-diameter into a narrower one.
 */
export function gibbsPooleStockmeyer(graph: Graph): Task<Int32Array> {
  return orderComponents(graph, (search) => {
    const combined = new CombinedLevels(search);
    return function* (root) {
      // Numbering starts from the end of lower degree.
      const [near, far] = (yield* search.pseudoDiameter(root)).sort((a, b) => a.vertices[0] - b.vertices[0]);
      const followsNear = yield* combined.assignLevels(near, far);
      const order = yield* combined.numberByLevel(near);
      return followsNear ? order.reverse() : order;
    };
  });
}

/** Orders the component that holds `root`. */
type ComponentOrder = (root: number) => Task<Int32Array>;

/** Renumbers by rising degree first, so that a method finds every neighbor list sorted by degree. */
function* orderComponents(graph: Graph, method: (search: LevelSearch) => ComponentOrder): Task<Int32Array> {
  const { size } = graph;
  const degrees = new Int32Array(size);
  yield* forEachRow(graph.pointers, (vertex, start, end) => (degrees[vertex] = end - start));
  const byDegree = groupByKey(degrees, size).order;
  const orderComponent = method(new LevelSearch(yield* subgraph(graph, byDegree)));

  const order = new Int32Array(size);
  const isPlaced = new Uint8Array(size);
  let placed = 0;
  const place = (vertex: number): number => {
    order[placed++] = vertex;
    return (isPlaced[vertex] = 1);
  };
  yield* repeatWhile(
    () => placed < size && degrees[byDegree[placed]] === 0,
    () => place(placed),
  );
  for (let root = isPlaced.indexOf(0); root !== NONE; root = isPlaced.indexOf(0, root)) {
    const component = yield* orderComponent(root);
    yield* forEachIndex(component.length, (k) => place(component[k]));
  }
  return reorder(byDegree, order);
}

/** The second and third steps of Gibbs-Poole-Stockmeyer. */
class CombinedLevels {
  private readonly nearLevel: Int32Array;
  private readonly farLevel: Int32Array;
  private readonly level: Int32Array;
  private readonly isAssigned: Uint8Array;
  private readonly isNumbered: Uint8Array;

  constructor(readonly search: LevelSearch) {
    const { size } = search.graph;
    this.nearLevel = new Int32Array(size);
    this.farLevel = new Int32Array(size);
    this.level = noIndices(size);
    this.isAssigned = new Uint8Array(size);
    this.isNumbered = new Uint8Array(size);
  }

  /**
   * Gives a vertex the level on which both ends agree. Each component of the rest follows the end that
   * keeps the levels narrower. Returns whether the largest component follows `near`.
   */
  *assignLevels(near: LevelStructure, far: LevelStructure): Task<boolean> {
    const depth = near.starts.length - 1;
    const widths = new Int32Array(depth);
    yield* forEachVertex(near, (vertex, distance) => (this.nearLevel[vertex] = distance));
    yield* forEachVertex(far, (vertex, distance) => {
      const level = (this.farLevel[vertex] = depth - 1 - distance);
      if (level !== this.nearLevel[vertex]) return;
      this.level[vertex] = level;
      this.isAssigned[vertex] = 1;
      widths[level]++;
    });

    const components = yield* this.unassignedComponents(near.vertices);
    let largestFollowsNear = true;
    yield* forEachIndex(components.length, (rank) => {
      const component = components[rank];
      const gain =
        widestWith(widths, component, this.farLevel) - widestWith(widths, component, this.nearLevel);
      const followsNear = gain === 0 ? near.width <= far.width : gain > 0;
      if (rank === 0) largestFollowsNear = followsNear;
      const levels = followsNear ? this.nearLevel : this.farLevel;
      for (const vertex of component) widths[(this.level[vertex] = levels[vertex])]++;
      return 5 * component.length;
    });
    return largestFollowsNear;
  }

  /** The components of the vertices that have no level yet, largest first. */
  private *unassignedComponents(vertices: Int32Array): Task<Int32Array[]> {
    const isUnassigned = (vertex: number): boolean => !this.isAssigned[vertex];
    const components: Int32Array[] = [];
    for (const root of vertices.filter(isUnassigned)) {
      if (!isUnassigned(root)) continue;
      const component = (yield* this.search.from(root, isUnassigned)).vertices;
      yield* forEachIndex(component.length, (k) => (this.isAssigned[component[k]] = 1));
      components.push(component);
    }
    return components.sort((a, b) => b.length - a.length);
  }

  /** Like Cuthill-McKee, but it finishes each level before it starts the next. */
  *numberByLevel(near: LevelStructure): Task<Int32Array> {
    const { graph } = this.search;
    const vertices = near.vertices.toSorted();
    const levels = groupByKey(reorder(this.level, vertices), near.starts.length - 1);
    const seeds = reorder(vertices, levels.order);
    const order = new Int32Array(vertices.length);
    let [numbered, level, scanned, seed] = [0, 0, 0, 0];
    const take = (vertex: number): void => {
      if (this.isNumbered[vertex] || this.level[vertex] !== level) return;
      this.isNumbered[vertex] = 1;
      order[numbered++] = vertex;
    };
    take(near.vertices[0]);
    yield* repeatWhile(
      () => numbered < order.length,
      () => {
        // A level's neighbors are sought from the previous level, then from the level itself.
        if (numbered === levels.pointers[level + 1]) scanned = levels.pointers[level++];
        if (scanned === numbered) {
          take(seeds[seed++]);
          return 1;
        }
        const vertex = order[scanned++];
        for (let p = graph.pointers[vertex]; p < graph.pointers[vertex + 1]; p++) take(graph.neighbors[p]);
        return degreeOf(graph, vertex);
      },
    );
    return order;
  }
}

function forEachVertex(
  { vertices, starts }: LevelStructure,
  visit: (vertex: number, distance: number) => void,
): Task<void> {
  let distance = 0;
  return forEachIndex(vertices.length, (k) => {
    if (k === starts[distance + 1]) distance++;
    visit(vertices[k], distance);
    return 1;
  });
}

/** The width of the widest level that `component` would add to, if its vertices took `levels`. */
function widestWith(widths: Int32Array, component: Int32Array, levels: Int32Array): number {
  let widest = 0;
  for (const vertex of component) widest = Math.max(widest, ++widths[levels[vertex]]);
  for (const vertex of component) widths[levels[vertex]]--;
  return widest;
}
