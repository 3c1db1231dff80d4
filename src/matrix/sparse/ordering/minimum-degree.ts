import { inRowBlocks, SLICE_WORK } from '../../../cooperative-loops';
import { yieldToEventLoop, type Task } from '../../../task';
import { BucketQueue } from './bucket-queue';
import { keepCompiled } from './keep-compiled';
import { degreeOf, EMPTY_GRAPH, withWeights, type Graph, type WeightedGraph } from './graph';
import { NONE, scramble, sumOf } from '../../../permutation';
import { IndexArena } from './workspace';

/**
 * Updates to the hubs of a power-law graph would take quadratic time. So once the work has passed this
 * multiple of the graph's size, which is several times what a mesh needs in all, a variable is treated as
 * dense after `MOST_UPDATES`.
 */
const FREE_WORK_PER_ENTRY = 150;
const MOST_UPDATES = 128;

/**
 * An elimination order with little fill, after Amestoy, Davis and Duff, "An approximate minimum degree
 * ordering algorithm" (1996).
 */
export function* minimumDegree(graph: Graph): Task<Int32Array> {
  return (yield* haloMinimumDegree(withWeights(graph), graph.size, new IndexArena())).slice();
}

/**
 * Orders the first `interior` vertices. The others are their halo: they will be eliminated later, and count
 * in the degrees (Pellegrini, Roman and Amestoy, 2000).
 */
export function* haloMinimumDegree(
  graph: WeightedGraph,
  interior: number,
  workspace: IndexArena,
): Task<Int32Array> {
  const quotient = new QuotientGraph(graph, interior, workspace);
  yield* inRowBlocks(graph.pointers, (from, to) => quotient.queueVariables(from, to));
  while (!quotient.isDone) {
    quotient.eliminateSome();
    yield* yieldToEventLoop();
  }
  return quotient.order;
}

/** A vertex with more neighbors than this is dense. */
function denseDegree({ size, neighbors }: Graph): number {
  return Math.max(10 * Math.sqrt(size), (3 * neighbors.length) / size);
}

/**
 * Pivots are chosen by the fill that they would add, which gives a tenth to a third fewer flops than the
 * degree does (Rothberg and Eisenstat, 1998). The neighbors in the latest element are already a `clique`,
 * and a heavy supervariable shares its fill among several columns. The root keeps the score within the degree.
 */
function score(degree: number, clique: number, weight: number): number {
  return Math.sqrt(((degree - clique) * (degree + clique - 1)) / Math.sqrt(weight)) | 0;
}

// Members here are `private`, not `#private`, which V8 reads several times more slowly once a few
// generations of short-lived instances have been collected.

/**
 * A partly eliminated graph, in no more room than the original. The vertices that are left are variables.
 * Eliminating one joins all its neighbors; that clique is kept as a list, called an element and named after
 * the pivot. Variables with the same neighbors merge into a supervariable, for which one of them stands.
 */
class QuotientGraph {
  readonly order: Int32Array;
  private ordered = 0;
  /** The places of `order` from here on hold dense vertices. */
  private sparseCount = 0;
  private readonly interior: number;
  private remainingWeight = 0;
  /** About how many entries this slice has visited. */
  private work = 0;
  /** The work that is left until variables may be postponed, in units of `SLICE_WORK`. */
  private freeSlices: number;
  /** How often each variable's list has been rewritten. */
  private readonly updates: Int32Array;

  /** Each variable's elements, followed by the neighbors that it shares no element with. */
  private readonly links: Int32Array;
  private readonly linkStart: Int32Array;
  private readonly elementsEnd: Int32Array;
  private readonly linkEnd: Int32Array;
  /** Each supervariable's weight: 0 once merged or eliminated, and negated while in the pivot's element. */
  private readonly weight: Int32Array;
  /** Links each supervariable's vertices in a ring. */
  private readonly nextMerged: Int32Array;
  /** An upper bound on the weight of a supervariable's neighbors. */
  private readonly degree: Int32Array;
  private readonly queue: BucketQueue;

  /** The variables of all elements. */
  private members: Int32Array;
  private membersUsed = 0;
  private readonly memberStart: Int32Array;
  private readonly memberEnd: Int32Array;
  /** The weight of each element's variables: 0 once another element has absorbed it. */
  private readonly elementWeight: Int32Array;

  /** The last pivot whose element overlapped this one, and the weight that this one has outside it. */
  private readonly overlappedBy: Int32Array;
  private readonly outside: Int32Array;

  private readonly hash: Int32Array;
  private readonly firstWithHash: Int32Array;
  private readonly nextWithHash: Int32Array;
  private readonly markedIn: Int32Array;
  private comparisons = 0;

  constructor(graph: WeightedGraph, interior: number, workspace: IndexArena) {
    const { size, pointers, neighbors, weights } = graph;
    this.interior = interior;
    this.order = workspace.take(interior);
    this.links = workspace.copy(neighbors);
    this.linkStart = pointers;
    this.elementsEnd = workspace.copy(pointers);
    this.linkEnd = workspace.copy(pointers.subarray(1));
    this.weight = workspace.copy(weights);
    this.nextMerged = workspace.take(size);
    this.degree = workspace.take(size);
    this.queue = new BucketQueue(size, sumOf(weights) + 1, workspace);
    this.members = workspace.take(neighbors.length + 2 * size);
    this.memberStart = workspace.take(size);
    this.memberEnd = workspace.take(size);
    this.elementWeight = workspace.zeros(size);
    this.overlappedBy = workspace.noIndices(size);
    this.outside = workspace.zeros(size);
    this.hash = workspace.zeros(size);
    this.firstWithHash = workspace.noIndices(2 ** (32 - Math.clz32(size >> 1)));
    this.nextWithHash = workspace.take(size);
    this.markedIn = workspace.zeros(size);
    this.updates = workspace.zeros(size);
    this.freeSlices = Math.ceil((FREE_WORK_PER_ENTRY * (size + neighbors.length)) / SLICE_WORK) | 0;
    this.setDenseAside(graph);
    this.remainingWeight = sumOf(this.weight);
  }

  /** Nearly every step would scan a dense vertex's list, which takes quadratic time. Those go last. */
  private setDenseAside(graph: Graph): void {
    const limit = denseDegree(graph);
    const dense: number[] = [];
    for (let vertex = 0; vertex < graph.size; vertex++) {
      if (degreeOf(graph, vertex) <= limit) continue;
      this.weight[vertex] = 0;
      if (vertex < this.interior) dense.push(vertex);
    }
    this.sparseCount = this.interior - dense.length;
    dense.sort((a, b) => degreeOf(graph, a) - degreeOf(graph, b));
    this.order.set(dense, this.sparseCount);
  }

  queueVariables(from: number, to: number): void {
    const { weight, links, linkStart, degree, nextMerged } = this;
    for (let vertex = from; vertex < to; vertex++) {
      let sum = 0;
      for (let p = linkStart[vertex], end = linkStart[vertex + 1]; p < end; p++) sum += weight[links[p]];
      degree[vertex] = sum;
      nextMerged[vertex] = vertex;
      if (vertex < this.interior && weight[vertex] > 0) this.queue.add(vertex, score(sum, 0, weight[vertex]));
    }
  }

  get isDone(): boolean {
    return this.ordered === this.sparseCount;
  }

  /** Eliminates supervariables of least score for about a millisecond. */
  eliminateSome(): void {
    this.work = 0;
    while (!this.isDone && this.work < SLICE_WORK) this.eliminate(this.queue.pop());
    this.freeSlices -= Math.floor(this.work / SLICE_WORK);
  }

  private eliminate(pivot: number): void {
    this.appendToOrder(pivot);
    this.formElement(pivot);
    this.measureOverlaps(pivot);
    this.updateVariables(pivot);
    this.mergeIndistinguishable(pivot);
    this.requeueVariables(pivot);
  }

  /** Gives a supervariable's vertices the next places in the order. */
  private appendToOrder(variable: number): void {
    let vertex = variable;
    do {
      this.order[this.ordered++] = vertex;
      vertex = this.nextMerged[vertex];
    } while (vertex !== variable);
    this.remainingWeight -= Math.abs(this.weight[variable]);
    this.weight[variable] = 0;
  }

  /** Gathers the pivot's neighbors in a new element, which absorbs the pivot's own elements. */
  private formElement(pivot: number): void {
    const { links, elementWeight } = this;
    if (this.membersUsed + Math.min(this.degree[pivot], this.weight.length) > this.members.length)
      this.compactMembers();
    this.memberStart[pivot] = this.membersUsed;
    let weight = 0;
    const elementsEnd = this.elementsEnd[pivot];
    for (let p = this.linkStart[pivot]; p < elementsEnd; p++) {
      const element = links[p];
      if (elementWeight[element] === 0) continue;
      weight += this.addMembers(this.members, this.memberStart[element], this.memberEnd[element]);
      elementWeight[element] = 0;
    }
    elementWeight[pivot] = weight + this.addMembers(links, elementsEnd, this.linkEnd[pivot]);
    this.memberEnd[pivot] = this.membersUsed;
  }

  /** Appends those of a list's variables that the new element lacks, and returns their weight. */
  private addMembers(list: Int32Array, start: number, end: number): number {
    const { weight, members } = this;
    let used = this.membersUsed;
    let added = 0;
    for (let p = start; p < end; p++) {
      const variable = list[p];
      const own = weight[variable];
      if (own <= 0) continue;
      weight[variable] = -own;
      added += own;
      members[used++] = variable;
      if (variable < this.interior) this.queue.remove(variable);
    }
    this.membersUsed = used;
    return added;
  }

  /**
   * Reclaims the room of absorbed elements. Elements lie in the order of their pivots, and the live ones
   * never list more variables than the graph had neighbors.
   */
  private compactMembers(): void {
    const { members } = this;
    let used = 0;
    for (let k = 0; k < this.ordered; k++) {
      const element = this.order[k];
      if (this.elementWeight[element] === 0) continue;
      const start = this.memberStart[element];
      this.memberStart[element] = used;
      for (let p = start; p < this.memberEnd[element]; p++) members[used++] = members[p];
      this.memberEnd[element] = used;
    }
    this.membersUsed = used;
    this.work += used + this.ordered;
  }

  private measureOverlaps(pivot: number): void {
    const { members, links, linkStart, elementsEnd, weight, outside, overlappedBy, elementWeight } = this;
    for (let k = this.memberStart[pivot], last = this.memberEnd[pivot]; k < last; k++) {
      const variable = members[k];
      const negated = weight[variable];
      for (let p = linkStart[variable], end = elementsEnd[variable]; p < end; p++) {
        const element = links[p];
        outside[element] =
          (overlappedBy[element] === pivot ? outside[element] : elementWeight[element]) + negated;
        overlappedBy[element] = pivot;
      }
    }
  }

  /** Replaces each member's links that the new element covers by it, and bounds the degree outside it. */
  private updateVariables(pivot: number): void {
    const { members, links, linkStart, elementsEnd, linkEnd, weight, outside, elementWeight, firstWithHash } =
      this;
    let work = 0;
    for (let k = this.memberStart[pivot], last = this.memberEnd[pivot]; k < last; k++) {
      const variable = members[k];
      const start = linkStart[variable];
      const end = linkEnd[variable];
      let p = start;
      let kept = start;
      let degree = 0;
      let hash = 0;
      for (const firstVariable = elementsEnd[variable]; p < firstVariable; p++) {
        const element = links[p];
        const beyond = outside[element];
        if (beyond > 0) {
          links[kept++] = element;
          degree += beyond;
          hash = (hash + scramble(element)) | 0;
        } else elementWeight[element] = 0; // Aggressive absorption.
      }
      const firstVariable = kept;
      for (; p < end; p++) {
        const other = links[p];
        const own = weight[other];
        if (own <= 0) continue;
        links[kept++] = other;
        degree += own;
        hash = (hash + scramble(other)) | 0;
      }
      work += end - start + 4;

      if (degree === 0 && variable < this.interior) {
        // Mass elimination: with no neighbor outside the element, it follows the pivot without fill.
        elementWeight[pivot] += weight[variable];
        this.appendToOrder(variable);
        continue;
      }
      // There is room, as the link that led to the pivot is gone.
      links[kept] = links[firstVariable];
      links[firstVariable] = links[start];
      links[start] = pivot;
      elementsEnd[variable] = firstVariable + 1;
      linkEnd[variable] = kept + 1;
      if (degree < this.degree[variable]) this.degree[variable] = degree;

      hash &= firstWithHash.length - 1;
      this.hash[variable] = hash;
      this.nextWithHash[variable] = firstWithHash[hash];
      firstWithHash[hash] = variable;
    }
    this.work += (4 * work + 8) * this.chargeFor(pivot);
  }

  /** Merges the members that have the same links. Only those with the same hash are compared. */
  private mergeIndistinguishable(pivot: number): void {
    const { members, hash, firstWithHash, nextWithHash, weight } = this;
    for (let k = this.memberStart[pivot], last = this.memberEnd[pivot]; k < last; k++) {
      const bucket = hash[members[k]];
      let variable = firstWithHash[bucket];
      firstWithHash[bucket] = NONE;
      for (; variable !== NONE && nextWithHash[variable] !== NONE; variable = nextWithHash[variable]) {
        if (weight[variable] !== 0) this.mergeInto(variable);
      }
    }
  }

  private mergeInto(variable: number): void {
    const { links, linkStart, linkEnd, markedIn, nextWithHash, nextMerged, weight, interior } = this;
    const mark = ++this.comparisons;
    const length = linkEnd[variable] - linkStart[variable];
    for (let p = linkStart[variable] + 1, end = linkEnd[variable]; p < end; p++) markedIn[links[p]] = mark;
    for (let other = nextWithHash[variable]; other !== NONE; other = nextWithHash[other]) {
      const end = linkEnd[other];
      let p = linkStart[other];
      if (weight[other] === 0 || end - p !== length || other < interior !== variable < interior) continue;
      for (p++; p < end && markedIn[links[p]] === mark;) p++;
      if (p < end) continue;
      weight[variable] += weight[other];
      weight[other] = 0;
      const second = nextMerged[variable];
      nextMerged[variable] = nextMerged[other];
      nextMerged[other] = second;
    }
  }

  private requeueVariables(pivot: number): void {
    const { members, weight, degree, updates } = this;
    const elementWeight = this.elementWeight[pivot];
    const { remainingWeight } = this;
    const charge = this.chargeFor(pivot);
    let kept = this.memberStart[pivot];
    for (let k = kept, last = this.memberEnd[pivot]; k < last; k++) {
      const variable = members[k];
      const own = 0 - weight[variable];
      if (own === 0) continue;
      updates[variable] += charge;
      if (updates[variable] > MOST_UPDATES && this.freeSlices <= 0) {
        this.postpone(variable, own);
        continue;
      }
      weight[variable] = own;
      members[kept++] = variable;
      if (variable >= this.interior) continue;
      const bound = Math.min(degree[variable] + elementWeight, remainingWeight) - own;
      degree[variable] = bound;
      this.queue.add(variable, score(bound, elementWeight - own, own));
    }
    this.memberEnd[pivot] = this.membersUsed = kept;
  }

  /**
   * How many times an update counts. The members of a huge element end in one dense front whatever their
   * order, so little is lost by postponing them sooner.
   */
  private chargeFor(pivot: number): number {
    return 1 + ((this.memberEnd[pivot] - this.memberStart[pivot]) >> 10);
  }

  /** Treats a supervariable as dense from now on: it leaves the graph, and takes the last free places. */
  private postpone(variable: number, weight: number): void {
    for (let p = this.linkStart[variable]; p < this.elementsEnd[variable]; p++)
      this.elementWeight[this.links[p]] -= weight;
    this.remainingWeight -= weight;
    this.weight[variable] = 0;
    if (variable >= this.interior) return;
    let vertex = variable;
    do {
      this.order[--this.sparseCount] = vertex;
      vertex = this.nextMerged[vertex];
    } while (vertex !== variable);
  }
}

keepCompiled(new QuotientGraph(EMPTY_GRAPH, 0, new IndexArena()));
