const fs = require('node:fs');
const catalogue = require('../operations/catalogue');
const { numbers, operandsFor } = require('../operations/operands');
const { runPrater, settings, time } = require('./protocol');

const LONGEST_BATCH = 100;
const BATCH_SECONDS = 0.002;

const statusBytes = (field) =>
  1024 * RegExp(`${field}:\\s*(\\d+)`).exec(fs.readFileSync('/proc/self/status'))[1];

/** Evenly spaced numbers of a result: of a solution, of a spectrum, or of a sparse matrix's product with a vector. */
function fingerprint(result) {
  if (typeof result === 'number') return Float64Array.of(result);
  const array = result.nnz === undefined ? result : result.matvec(numbers(result.shape[1]));
  const flat = ArrayBuffer.isView(array) ? array : (array.x ?? array.s ?? array.values ?? array).readSync();
  const last = settings.samples - 1;
  return Float64Array.from({ length: last + 1 }, (_, k) => flat[Math.floor((k * (flat.length - 1)) / last)]);
}

runPrater((prater, context) => {
  async function firstCall(run, operands) {
    const { pool } = context.runtime;
    context.finishSync();
    // Both peaks start again from what is in use now.
    const inUse = (pool.peakBytesInUse = pool.bytesInUse);
    fs.writeFileSync('/proc/self/clear_refs', '5');
    const [resident, start] = [statusBytes('VmRSS'), performance.now()];
    const value = await run(operands);
    context.finishSync();
    const first = (performance.now() - start) / 1000;
    const memory = { deviceBytes: pool.peakBytesInUse - inUse, hostBytes: statusBytes('VmHWM') - resident };
    const result = fingerprint(value ?? operands.z ?? operands.C);
    value?.dispose?.();
    return { first, ...memory, result };
  }

  return async (task) => {
    const { run, moved } = catalogue[task];
    const operands = operandsFor(run);
    const figures = await firstCall(run, operands);
    async function repeat(calls) {
      for (let call = 0; call < calls; call++) {
        const value = run(operands);
        (value instanceof Promise ? await value : value)?.dispose?.();
      }
      context.finishSync();
    }
    const start = performance.now();
    await repeat(1);
    const once = (performance.now() - start) / 1000;
    const batch = Math.min(LONGEST_BATCH, Math.ceil(BATCH_SECONDS / once));
    const seconds = once > settings.seconds ? once : (await time(() => repeat(batch))) / batch;
    const [lead] = Object.values(operands);
    const bytes = moved && 8 * moved * (lead.nnz ?? lead.shape.reduce((a, b) => a * b));
    for (const name of ['z', 'spare', 'C']) operands[name]?.dispose();
    return { ...figures, seconds, bytes };
  };
});
