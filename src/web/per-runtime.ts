import type { Runtime } from '../runtime/runtime.js'

/** Makes a value at its first use, once for each runtime. After a failure the next use tries again. */
export function perRuntime<Value>(make: (runtime: Runtime) => Promise<Value>): (runtime: Runtime) => Promise<Value> {
  const made = new WeakMap<Runtime, Promise<Value>>()
  return (runtime) => {
    let value = made.get(runtime)
    if (!value) {
      value = make(runtime)
      made.set(runtime, value)
      value.catch(() => made.delete(runtime))
    }
    return value
  }
}
