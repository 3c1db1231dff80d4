import { inBlocks, inRowBlocks } from '../../../../cooperative-loops';
import type { Task } from '../../../../task';
import { eliminationTree, type EliminationTree } from '../elimination-tree';
import { degreeOf, EMPTY_GRAPH, symmetrize, withWeights, type WeightedGraph } from '../graph';
import { identityOrder, NONE } from '../../../../permutation';
import { keepCompiled } from '../keep-compiled';
import { IndexArena } from '../workspace';
import type { Dissection } from './shared-state';

/**
 * Completes the elimination tree of a finished dissection. To the separators, a tree within a leaf acts like
 * one vertex with all its members' neighbors. So only a small graph is left to analyze, whose nodes are those
 * trees and the separators' vertices. Each node is a range of positions that ends in one without a parent.
 */
export function* joinTrees(dissection: Dissection, workspace: IndexArena): Task<EliminationTree> {
  workspace.reset();
  const nodes = new TreeNodes(dissection, workspace);
  yield* inBlocks(dissection.graph.size, (from, to) => nodes.find(from, to));
  const top = yield* eliminationTree(yield* nodes.graph(), identityOrder(nodes.count), workspace);
  return yield* nodes.expand(top);
}

type OrderedGraph = Pick<Dissection, 'graph' | 'order' | 'positions' | 'parents' | 'counts'>;

class TreeNodes {
  count = 0;
  private separatorDegrees = 0;
  /** The node of each position. */
  private readonly nodeOf: Int32Array;
  /** Where each node starts, and where the last ends. */
  private readonly starts: Int32Array;
  /** The last vertex of each node. */
  private readonly roots: Int32Array;

  constructor(
    private readonly dissection: OrderedGraph,
    private readonly workspace: IndexArena,
  ) {
    const { size } = dissection.graph;
    this.nodeOf = workspace.take(size);
    this.roots = workspace.take(size);
    this.starts = workspace.take(size + 1);
    this.starts[0] = 0;
  }

  find(from: number, to: number): void {
    const { graph, order, parents, counts } = this.dissection;
    const { nodeOf, starts, roots } = this;
    for (let position = from; position < to; position++) {
      nodeOf[position] = this.count;
      if (parents[position] !== NONE) continue;
      roots[this.count] = order[position];
      starts[++this.count] = position + 1;
      if (counts[position] === 0) this.separatorDegrees += degreeOf(graph, order[position]);
    }
  }

  *graph(): Task<WeightedGraph> {
    const { count, workspace } = this;
    const pointers = workspace.zeros(count + 1);
    const earlier = workspace.take(this.separatorDegrees);
    const weights = workspace.take(count);
    const visit = (from: number, to: number): void => this.listEarlier(pointers, earlier, weights, from, to);
    yield* inRowBlocks(this.dissection.graph.pointers, visit, this.roots.subarray(0, count));
    return withWeights(yield* symmetrize(count, pointers, earlier), weights);
  }

  /** Lists each node's earlier neighbors. A tree has none. */
  private listEarlier(
    pointers: Int32Array,
    earlier: Int32Array,
    weights: Int32Array,
    from: number,
    to: number,
  ): void {
    const { graph, positions, counts } = this.dissection;
    const { nodeOf, starts, roots } = this;
    for (let node = from, used = pointers[from]; node < to; node++) {
      const vertex = roots[node];
      weights[node] = graph.weights[vertex];
      pointers[node + 1] = used;
      if (counts[starts[node]] !== 0) continue;
      for (let p = graph.pointers[vertex], end = graph.pointers[vertex + 1], last = NONE; p < end; p++) {
        const other = nodeOf[positions[graph.neighbors[p]]];
        if (other < node && other !== last) earlier[used++] = last = other;
      }
      pointers[node + 1] = used;
    }
  }

  /** Replaces each node of the nodes' own tree by its range. */
  *expand(top: EliminationTree): Task<EliminationTree> {
    const { count, starts } = this;
    const newStarts = this.workspace.zeros(count + 1);
    yield* inBlocks(count, (from, to) => {
      for (let k = from; k < to; k++)
        newStarts[k + 1] = newStarts[k] + starts[top.order[k] + 1] - starts[top.order[k]];
    });
    const [order, parents, counts] = [0, 1, 2].map(() => new Int32Array(newStarts[count]));
    const tree = { order, parents, counts };
    yield* inRowBlocks(newStarts, (from, to) => this.moveRanges(top, newStarts, tree, from, to));
    return tree;
  }

  private moveRanges(
    top: EliminationTree,
    newStarts: Int32Array,
    tree: EliminationTree,
    from: number,
    to: number,
  ): void {
    const { order, parents, counts } = tree;
    const { order: oldOrder, parents: oldParents, counts: oldCounts } = this.dissection;
    for (let k = from; k < to; k++) {
      const shift = newStarts[k] - this.starts[top.order[k]];
      const root = newStarts[k + 1] - 1;
      for (let position = newStarts[k]; position <= root; position++) {
        order[position] = oldOrder[position - shift];
        parents[position] = oldParents[position - shift] + shift;
        counts[position] = oldCounts[position - shift];
      }
      // A parent is always a separator's vertex, which is a node by itself.
      parents[root] = top.parents[k] === NONE ? NONE : newStarts[top.parents[k]];
      counts[root] = top.counts[k];
    }
  }
}

const none = new Int32Array(0);
keepCompiled(
  new TreeNodes(
    { graph: EMPTY_GRAPH, order: none, positions: none, parents: none, counts: none },
    new IndexArena(),
  ),
);
