import { setFlagsFromString } from 'node:v8'

/** With memory to spare, V8 lets garbage reach several times the live heap: some 50 MB more under load. */
export function keepHeapSmall(): void {
  setFlagsFromString('--heap-growing-percent=20')
}

/** On a large spec, the compiler's garbage would take a gigabyte. A smaller share than this costs seconds. */
export function boundHeapForCompiling(): void {
  setFlagsFromString('--heap-growing-percent=50')
}
