export function inboxCount() {
  return null;
}
