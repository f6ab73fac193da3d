// `lintel/ajv-runtime`: what generated validators need of AJV, so that a project needs no dependency on it.
// It ships as it is, and is CommonJS so that each part loads only when it is used, by a name that bundlers can follow.

/** @param {string} id */
exports.loadPart = (id) => {
  if (id === 'ajv/dist/runtime/equal') return require('ajv/dist/runtime/equal')
  if (id === 'ajv/dist/runtime/ucs2length') return require('ajv/dist/runtime/ucs2length')
  if (id === 'ajv-formats/dist/formats') return require('ajv-formats/dist/formats')
  throw new Error(`Another Lintel generated these validators, which need ${id}. Run "lintel generate".`)
}
