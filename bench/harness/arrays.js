// Typed arrays as raw files, in the machine's byte order: how inputs and outputs pass between processes.
const fs = require('node:fs');
const path = require('node:path');

function writeArray(folder, name, array) {
  fs.writeFileSync(path.join(folder, name), array);
}

function readArray(folder, name, Type) {
  const bytes = fs.readFileSync(path.join(folder, name));
  return new Type(bytes.buffer, bytes.byteOffset, bytes.length / Type.BYTES_PER_ELEMENT);
}

module.exports = { readArray, writeArray };
