export function LiveTodos() {
  return null;
}
