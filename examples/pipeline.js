// Streams 256 MB through a context that may hold 64 MB, with a custom kernel, and saves a timeline.
// Usage: node examples/pipeline.js [FILE]
const { writeFileSync } = require('node:fs');
const { createContext, pipeline } = require('prater');

const LENGTH = 2 ** 21;
const context = createContext({ memoryLimit: 64 * 2 ** 20 });
const source = `
  kernel void polynomial(global const float* x, global float* y, float a, float b) {
    const size_t i = get_global_id(0);
    y[i] = (a * x[i] + b) * x[i];
  }`;

function* chunks() {
  const chunk = new Float32Array(LENGTH);
  for (let value = 0; value < 32; value++) yield chunk.fill(value);
}

async function main(file = 'trace.json') {
  const kernel = (await context.program(source).build()).kernel('polynomial');
  let total = 0;
  const trace = await context.trace(() =>
    pipeline(chunks(), (x, y) => kernel.launch({ global: x.length }, x, y, 2, 1), {
      context: context.id,
      onResult: (y) => (total += y.at(-1)),
    }),
  );
  writeFileSync(file, JSON.stringify(trace.toChromeTrace()));
  console.log(`The last elements add up to ${total}. Open ${file} in Perfetto to see the overlap.`);
}

main(...process.argv.slice(2));
