// Draws a Sierpiński carpet with kernels that launch kernels, and saves it as a PGM image.
// Usage: node examples/sierpinski.js [FILE] [LEVELS]
// It needs a device with device-side queues, such as Intel's CPU runtime.
const { writeFileSync } = require('node:fs');
const { createContext, devices, Vector } = require('prater');

// Each work-item owns a ninth of a square. The middle one is a hole, and the others are split again.
const source = `
  kernel void carpet(global uchar* image, global int* failures, int width, int left, int top, int side) {
    const int column = get_global_id(0), row = get_global_id(1), third = side / 3;
    const int x = left + column * third, y = top + row * third;
    const queue_t queue = get_default_queue();
    int status = CLK_SUCCESS;
    if (column == 1 && row == 1) {
      const size_t pixels[] = {third, third};
      status = enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_2D(pixels), ^{
        image[(y + get_global_id(1)) * width + x + get_global_id(0)] = 255;
      });
    } else if (third > 1) {
      const size_t ninths[] = {3, 3};
      status = enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_2D(ninths), ^{
        carpet(image, failures, width, x, y, third);
      });
    }
    if (status != CLK_SUCCESS) atomic_inc(failures);
  }`;

async function main(file = 'sierpinski.pgm', levels = '5') {
  if (!/^[1-7]$/.test(levels)) throw new Error(`LEVELS must be from 1 to 7, not ${levels}.`);
  const device = devices().find(({ features }) => features.deviceEnqueue);
  const context = createContext(device && { devices: [device] });
  context.createDeviceQueue({
    size: Math.min(2 ** 24, context.device.limits.maxDeviceQueueSize),
    default: true,
  });

  const width = 3 ** levels;
  const image = Vector.zeros(width * width, { dtype: 'uint8', context: context.id });
  const failures = Vector.zeros(1, { dtype: 'int32', context: context.id });
  const program = await context.program(source, '-cl-std=CL2.0').build();
  program.kernel('carpet').launch({ global: [3, 3] }, image, failures, width, 0, 0, width);

  const pixels = await image.read();
  if (failures.sum() > 0) throw new Error('The device queue overflowed. Draw fewer levels.');
  writeFileSync(file, Buffer.concat([Buffer.from(`P5\n${width} ${width}\n255\n`), pixels]));
  console.log(`Drew ${width}×${width} pixels on ${context.device.name} into ${file}.`);
}

main(...process.argv.slice(2)).catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
