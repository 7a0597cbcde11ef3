/**
 * Constructs a resource with no stack traces. The SDK takes four for each property, in case a promise should leak, and that is
 * about half of a large cluster's preview. It takes one more whatever the limit, which would be a sixth of the state.
 */
export function untraced<T>(construct: () => T): T {
  if (process.env.PULUMI_DEBUG_PROMISE_LEAKS) return construct();
  const { stackTraceLimit, prepareStackTrace } = Error;
  Object.assign(Error, { stackTraceLimit: 0, prepareStackTrace: String });
  try {
    return construct();
  } finally {
    Object.assign(Error, { stackTraceLimit, prepareStackTrace });
  }
}
