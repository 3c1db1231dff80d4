// How hard to work on an ordering: a step is taken if it should save the factorization more time than it
// takes. All times are nominal, so the result depends on the graph and the device's stated speed alone.
import type { WeightedGraph } from '../graph';
import { sumOf } from '../../../../permutation';

export interface Effort {
  /** The device's speed on large fronts, in flops per second. */
  flopRate: number;
  /** What the device loses for each column on the tree's longest path. */
  secondsPerHeight: number;
  /** The threads that a host with such a device usually has. The real number must not change the result. */
  threads: number;
  /** The vertices of the whole graph. */
  size: number;
  /** The seconds for each vertex that one pass over the graph takes. */
  vertexTime: number;
  meanWeight: number;
}

/** Beyond this many threads, the first few bisections take nearly all the time. */
export const MOST_THREADS = 8;
/** Vertices and neighbors for which another thread pays: a few milliseconds of work. */
export const ENTRIES_PER_THREAD = 25_000;
const FLOP_RATE_PER_CORE = 5e10;

/** A smaller subdomain is always a leaf. */
export const LEAST_DISSECTED = 64;
/** Up to this size, a subdomain is not dissected just to share out the work. */
const SMALL_LEAF = 600;
/** Minimum degree on a larger leaf leaves the processor's cache, and makes a deep tree. */
const LARGEST_LEAF = 8192;
/** Leaves differ in size, so it takes several to keep each thread busy to the end. */
const LEAVES_PER_THREAD = 4;

// The share of the flops that each step usually saves, and its time in passes over the graph.
const DISSECTION_SAVING = 0.15;
const MULTILEVEL_SAVING = 0.2;
const MINIMUM_DEGREE_SAVING = 0.3;
const BISECTION_PASSES = 6;
const MINIMUM_DEGREE_PASSES = 100;

/** A front of this many rows is factorized at half the device's speed. */
const HALF_SPEED_FRONT = 300;

export function effortFor(
  { size, neighbors, weights }: WeightedGraph,
  flopRate: number,
  secondsPerHeight: number,
): Effort {
  const cores = Math.min(MOST_THREADS, Math.max(2, flopRate / FLOP_RATE_PER_CORE));
  return {
    flopRate,
    secondsPerHeight,
    threads: Math.min(cores, Math.ceil((size + neighbors.length) / ENTRIES_PER_THREAD)),
    size,
    vertexTime: 1.5e-9 * (4 + neighbors.length / size),
    meanWeight: sumOf(weights) / size,
  };
}

/** Whether to bisect a subdomain, whose separator should have about the given weight. */
export function dissectionPays(effort: Effort, size: number, separator: number): boolean {
  if (size < LEAST_DISSECTED) return false;
  const share = effort.size / (LEAVES_PER_THREAD * effort.threads);
  if (size > Math.min(LARGEST_LEAF, Math.max(SMALL_LEAF, share))) return true;
  const bisectionTime = BISECTION_PASSES * passTime(effort, size);
  // Minimum degree makes a chain of a thin subdomain. The tree gets lower only if all its like are cut too.
  const weight = size * effort.meanWeight;
  const heightSaving = weight > 8 * separator ? (effort.secondsPerHeight * weight) / 4 : 0;
  if (heightSaving > (bisectionTime * effort.size) / size) return true;
  return DISSECTION_SAVING * factorTime(effort, separator) > bisectionTime;
}

/** Whether to look for a better separator than the level sets gave. A poor one predicts much work. */
export function multilevelPays(effort: Effort, size: number, separator: number): boolean {
  return MULTILEVEL_SAVING * factorTime(effort, separator) > BISECTION_PASSES * passTime(effort, size);
}

/** Whether to try minimum degree on a whole graph with hubs, where dissection gave this many flops. */
export function minimumDegreePays(effort: Effort, flops: number): boolean {
  return (
    (MINIMUM_DEGREE_SAVING * flops) / effort.flopRate > MINIMUM_DEGREE_PASSES * passTime(effort, effort.size)
  );
}

/** The factorization of a subdomain of a mesh takes some 8 s³ flops, where s is its separator's weight. */
function factorTime({ flopRate }: Effort, separator: number): number {
  return (8 * separator ** 2 * (separator + HALF_SPEED_FRONT)) / flopRate;
}

/** The delay from one pass over a subdomain, while other threads work on the subdomains beside it. */
function passTime({ threads, size: whole, vertexTime }: Effort, size: number): number {
  return size * vertexTime * Math.max(size / whole, 1 / threads);
}
