// Prater in the contexts suite.
const { median } = require('../harness/timing');
const { runPrater, settings, time } = require('./protocol');

/** Enough calls for V8 to have compiled them. */
const WARM_UP = 50_000;

const [length, batch, chunks, samples] = ['length', 'batch', 'chunks', 'samples'].map((key) =>
  Number(settings[key]),
);

function counting(array = new Float64Array(length)) {
  for (let i = 0; i < length; i++) array[i] = i;
  return array;
}

const sampled = (values) =>
  Float64Array.from({ length: samples }, (_, k) => values[Math.floor((k * (length - 1)) / (samples - 1))]);

async function queue({ blas, expr, Vector }, context, task) {
  const [x, y] = [Vector.from(counting()), Vector.zeros(length)];
  const operation = {
    add: () => x.add(x).dispose(),
    axpy: () => blas.axpy(2, x, y),
    expr: () => y.assign(expr`${2} * ${x} + ${y}`),
  }[task];
  // An async call turns Node's async hooks on, which most programs will have done.
  await x.read();
  for (let i = 0; i < WARM_UP; i++) operation();
  const queuing = [];
  const completed = await time(() => {
    y.assign(0);
    const start = performance.now();
    for (let i = 0; i < batch; i++) operation();
    // What Prater still holds back has to reach the driver within the time.
    context.queue.join();
    queuing.push((performance.now() - start) / 1000);
    context.finishSync();
  });
  const result = sampled((task === 'add' ? x.add(x) : y).readSync());
  return { seconds: median(queuing) / batch, completed: completed / batch, result };
}

async function transfer({ pinnedArray, Vector }, context, task) {
  const host = counting(task.endsWith('pinned') ? pinnedArray(length) : undefined);
  const x = Vector.zeros(length);
  const isUpload = task.startsWith('upload');
  if (!isUpload) {
    x.write(host);
    host.fill(0);
  }
  const seconds = await time(() => {
    if (isUpload) x.write(host);
    else x.readSync(host);
    context.finishSync();
  });
  const result = sampled(isUpload ? x.readSync(host.fill(0)) : host);
  x.dispose();
  return { seconds, result };
}

const busyWork = `
  kernel void count(global const double* x, global double* y, int rounds, double one) {
    double value = x[get_global_id(0)];
    for (int round = 0; round < rounds; round++) value = fma(value, one, one);
    y[get_global_id(0)] = value - rounds;
  }`;

async function pipeline(prater, context, task) {
  const make = () => (task === 'pinned' ? prater.pinnedArray(length) : new Float64Array(length));
  // Several sources, so that they do not stay in the processor's cache.
  const sources = Array.from({ length: 4 }, () => counting(make()));
  const inputs = Array.from({ length: chunks }, (_, index) => sources[index % sources.length]);
  const targets = [make(), make(), make()];
  const out = task === 'fresh' ? undefined : (index) => targets[index % targets.length];
  const kernel = context.program(busyWork).kernel('count');
  const [x, y] = [prater.Vector.zeros(length), prater.Vector.zeros(length)];

  let rounds = 16;
  const compute = (input, output) => kernel.launch({ global: length }, input, output, rounds, 1);
  const steps = [(input) => x.write(input), () => compute(x, y), (_, index) => y.readSync(out?.(index))];
  const timeSteps = (chosen) =>
    time(() => {
      inputs.forEach((input, index) => chosen.forEach((step) => step(input, index)));
      context.finishSync();
    });
  const [upload, download] = [await timeSteps([steps[0]]), await timeSteps([steps[2]])];
  for (let trial = 0; trial < 3; trial++)
    rounds = Math.ceil((rounds * (upload + download)) / 2 / (await timeSteps([steps[1]])));
  const stages = { upload, compute: await timeSteps([steps[1]]), download, inTurn: await timeSteps(steps) };

  for (const target of targets) target.fill(0);
  let last;
  const seconds = await time(() =>
    prater.pipeline(inputs, compute, { out, onResult: (result) => (last = result) }),
  );
  return { ...stages, seconds, result: sampled(last) };
}

async function alternate({ createContext, expr, Vector }, context) {
  const host = createContext({ type: 'cpu' });
  const start = Vector.from(counting());
  let x;
  const seconds = await time(() => {
    x?.dispose();
    x = start.clone();
    for (const { id } of [host, context]) {
      const previous = x.assign(expr`2 * ${x}`);
      x = previous.to(id);
      previous.dispose();
    }
    context.finishSync();
  });
  return { seconds, variant: host.device.name, result: sampled(x.readSync()) };
}

const kinds = { queue, transfer, pipeline, alternate };

runPrater((prater, context) => (task) => kinds[settings.kind](prater, context, task));
