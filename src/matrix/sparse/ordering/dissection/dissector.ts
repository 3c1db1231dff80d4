import { yieldToEventLoop, type Task } from '../../../../task';
import { eliminationTree } from '../elimination-tree';
import { degreeOf, hubDegree, weightedGraph, type WeightedGraph } from '../graph';
import { haloMinimumDegree } from '../minimum-degree';
import { NONE, sumOf } from '../../../../permutation';
import type { IndexArena } from '../workspace';
import { bisectionOf, costOf, LEFT, SEPARATOR, type Bisection } from './bisection';
import { dissectionPays, LEAST_DISSECTED } from './effort';
import { JobQueue, type Job } from './job-queue';
import { findSeparator } from './separator';
import type { Dissection } from './shared-state';
import { Subdomains } from './subdomain';

/** With a separator above this share of the weight, minimum degree does better. */
const MOST_SEPARATOR_SHARE = 0.3;

/** One thread's part in a nested dissection. */
export class Dissector {
  private readonly queue: JobQueue;
  private readonly subdomains: Subdomains;
  private readonly graph: WeightedGraph;

  constructor(
    private readonly shared: Dissection,
    private readonly workspace: IndexArena,
  ) {
    const { pointers, neighbors, weights } = shared.graph;
    this.graph = weightedGraph(pointers, neighbors, weights);
    this.queue = new JobQueue(shared.jobs);
    this.subdomains = new Subdomains(this.graph, shared.order, shared.positions, workspace);
  }

  /** Takes jobs until all are finished, by this thread or by others. */
  *run(): Task<void> {
    const { queue } = this;
    for (let seen = queue.events; !queue.isOver; seen = queue.events) {
      const job = queue.take();
      if (job) {
        yield* this.arrange(job);
        queue.finish();
      } else yield* queue.waitForEvent(seen);
    }
  }

  /** Goes on with the larger side of each bisection, and leaves the smaller to any thread. */
  private *arrange(job: Job): Task<void> {
    yield* yieldToEventLoop();
    const sides = job.levels > 0 ? yield* this.dissect(job) : undefined;
    if (!sides) return yield* this.orderLeaf(job);
    const [smaller, larger] = sides.sort((a, b) => sizeOf(a) - sizeOf(b));
    if (sizeOf(smaller) >= LEAST_DISSECTED) this.queue.add(smaller);
    else yield* this.orderLeaf(smaller);
    yield* this.arrange(larger);
  }

  /** Moves a separator to the end of a subdomain, and returns the two sides, unless no separator is good. */
  private *dissect({ start, end, levels }: Job): Task<Job[] | undefined> {
    const { shared, workspace } = this;
    workspace.reset();
    const graph = this.subdomains.interior(start, end);
    let bisection = hubSeparator(graph, workspace);
    if (!bisection) {
      bisection = yield* findSeparator(graph, shared.effort, workspace);
      if (costOf(bisection) > MOST_SEPARATOR_SHARE * sumOf(bisection.weights)) {
        Atomics.add(shared.inseparable, 0, graph.size);
        return undefined;
      }
    }
    const [middle, separatorStart] = this.subdomains.partition(start, bisection.parts);
    shared.parents.fill(NONE, separatorStart, end);
    shared.counts.fill(0, separatorStart, end);
    const side = (from: number, to: number): Job => {
      // A side's own separator will be smaller, by about this much in a mesh of two or three dimensions.
      const separator = bisection.weights[SEPARATOR] * ((to - from) / graph.size) ** 0.6;
      const goesOn = dissectionPays(shared.effort, to - from, separator);
      return { start: from, end: to, levels: goesOn ? levels - 1 : 0 };
    };
    return [side(start, middle), side(middle, separatorStart)];
  }

  private *orderLeaf({ start, end }: Job): Task<void> {
    if (start === end) return;
    const { shared, workspace } = this;
    workspace.reset();
    const graph = this.subdomains.withHalo(start, end);
    const order = yield* haloMinimumDegree(graph, end - start, workspace);
    const tree = yield* eliminationTree(graph, order, workspace);
    this.subdomains.permute(start, tree.order);
    shared.counts.set(tree.counts, start);
    placeParents(tree.parents, shared.parents, start);
  }
}

const sizeOf = ({ start, end }: Job): number => end - start;

function placeParents(local: Int32Array, parents: Int32Array, start: number): void {
  for (let k = 0; k < local.length; k++) parents[start + k] = local[k] === NONE ? NONE : start + local[k];
}

/** Sets the largest hubs aside, if there are any: they would belong to any good separator. */
function hubSeparator(graph: WeightedGraph, workspace: IndexArena): Bisection | undefined {
  const limit = Math.max(hubDegree(graph), Math.sqrt(graph.size));
  let parts: Int32Array | undefined;
  for (let vertex = 0; vertex < graph.size; vertex++) {
    if (degreeOf(graph, vertex) <= limit) continue;
    parts ??= workspace.take(graph.size).fill(LEFT);
    parts[vertex] = SEPARATOR;
  }
  return parts && bisectionOf(graph, parts, workspace);
}
