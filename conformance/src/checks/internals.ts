const SIGNS: Record<string, RegExp[]> = {
  'a stack trace': [
    /\bat .{0,200}(\.[cm]?[jt]sx?|node:[\w/]+|<anonymous>):\d+:\d+/,
    /Traceback \(most recent|File \\?".{1,200}\\?", line \d+/,
    /\bat [\w.$]+\(\w+\.\w+:\d+\)|goroutine \d+ \[/,
  ],
  'a path of the server': [/node_modules\/|site-packages\/|\w\.(rb|go|rs|php):\d+/],
  SQL: [
    /\bSELECT\b.{1,300}\bFROM\b|\bINSERT INTO\b|\bUPDATE \S+ SET\b|\bDELETE FROM\b/,
    /\b(select\b.{1,200}\bfrom \S+|delete from \S+|update \S+ set\b.{1,200}) where [\w."\\]+ ?=/i,
    /\bselect \* from\b|\binsert into \S+ ?\(.{1,200}\) values\b/i,
  ],
  'a database error': [
    /SQLSTATE|SQLITE_[A-Z]+|ORA-\d{5}|syntax error at or near|invalid (input syntax|byte sequence) for/,
    /violates ((unique|foreign key|not-null|check) constraint|row-level security)/,
    /(relation|column) \\?"[\w.]+\\?" does not exist/,
  ],
  'a runtime error': [/Cannot read properties of|TypeError: |ReferenceError: |ECONNREFUSED|NullPointerException/],
}

/** What a text shows of a server's insides, if anything. What it merely quotes from the request is not its own. */
export function internalsIn(text: string, request = ''): string | undefined {
  const shows = (sign: RegExp): boolean => sign.test(text.slice(0, 20_000)) && !sign.test(request)
  return Object.keys(SIGNS).find((kind) => SIGNS[kind]?.some(shows))
}
