// The child's side of `forkHost` in host.mjs.

/** Answers each order with the function of that name, and exits when the test has gone. */
export function serveOrders(orders) {
  process.on('message', async ({ id, order, args }) => {
    try {
      process.send({ id, result: await orders[order](...args) });
    } catch (error) {
      process.send({ id, error: error.stack });
    }
  });
  process.on('disconnect', () => process.exit(1));
}
