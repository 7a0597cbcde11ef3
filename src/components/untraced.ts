/**
 * Constructs a resource with no stack traces. The SDK takes four for each property, in case a promise should
 * leak, and that is about half of a large cluster's preview. Its record of the resource's source is not affected.
 */
export function untraced<T>(construct: () => T): T {
  const limit = Error.stackTraceLimit;
  if (!process.env.PULUMI_DEBUG_PROMISE_LEAKS) Error.stackTraceLimit = 0;
  try {
    return construct();
  } finally {
    Error.stackTraceLimit = limit;
  }
}
