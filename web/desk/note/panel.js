export function mount(root, id) {
  root.append("PLACEHOLDER", id);
}
