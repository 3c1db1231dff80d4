const ENOUGH_SAMPLES = 3;
const LONGEST_OVERRUN = 5;

/**
 * The median time of `run` in seconds, after one untimed call. `run` must wait for the device.
 * It repeats until `budget` seconds are spent, or for up to five budgets while there are under three samples.
 * `prepare` comes before each call, and is not timed.
 */
async function medianSeconds(budget, run, prepare) {
  prepare?.();
  await run();
  const samples = [];
  let spent = 0;
  while (spent < (samples.length < ENOUGH_SAMPLES ? LONGEST_OVERRUN * budget : budget)) {
    prepare?.();
    const start = performance.now();
    await run();
    samples.push((performance.now() - start) / 1000);
    spent += samples.at(-1);
  }
  return median(samples);
}

function median(samples) {
  const sorted = samples.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

module.exports = { median, medianSeconds };
