// Gives every platform a context, and passes one vector from each to the next.
const { createContext, expr, platforms, Vector } = require('prater');

const contexts = platforms()
  .filter((platform) => platform.devices().length > 0)
  .map((platform) => createContext({ platformIndex: platform.index }));

let x = Vector.ones(1000, { dtype: 'float32' });
for (const context of contexts) {
  x = x.to(context.id);
  // There is no switch here: a vector computes where it lives.
  x.assign(expr`2 * ${x}`);
  console.log(`${context.device.name}: the sum is ${x.sum()}`);
}
