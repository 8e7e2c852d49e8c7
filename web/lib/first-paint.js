// A classic script, so that the chosen theme is there before anything is drawn.
try {
  const theme = localStorage.getItem("cairn.theme");
  if (theme) document.documentElement.dataset.theme = JSON.parse(theme);
} catch {
  // Storage is blocked: the system's theme stands.
}
