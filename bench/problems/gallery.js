// Problems from Prater's gallery, brought to the host so that every peer gets the same arrays.

function fromGallery(name, optionsFor = () => ({})) {
  return (grid) => {
    const A = require('../../dist').gallery[name](grid, optionsFor(grid));
    const { rowPointers, columnIndices, values } = A.toCSRSync();
    A.dispose();
    return { rowPointers, columnIndices, values };
  };
}

/** A flow that circles the third axis and never crosses a wall. */
function vortex([nx, ny]) {
  const PECLET = 10;
  const centred = (index, side) => (2 * index + 1) / side - 1;
  const swirl = (along, across) => PECLET * across * (1 - along ** 2);
  return {
    velocity: [
      (x, y) => swirl(centred(x, nx), centred(y, ny)),
      (x, y) => -swirl(centred(y, ny), centred(x, nx)),
      0,
    ],
  };
}

module.exports = { fromGallery, vortex };
