// The rulebook loads again when its rules are saved.
"use strict";

const shown = Number(document.currentScript.dataset.version);
const timer = setInterval(async () => {
  const latest = await fetch("/version").then((response) => response.json(), () => shown);
  if (latest === shown) return;
  clearInterval(timer);
  location.reload();
}, 400);
