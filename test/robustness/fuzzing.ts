/** Settings for fast-check. PRATER_FUZZ=N runs N times as many cases, from another seed. */
export function fuzzing(runs) {
  const factor = Number(process.env.PRATER_FUZZ ?? 1);
  return { numRuns: runs * factor, seed: factor };
}
