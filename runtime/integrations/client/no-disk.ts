// What `reach-gen/runtime` is on an edge host, by package.json's conditions. The real one would fail there obscurely.

function refuse(): never {
  throw new Error(
    "Reach cannot run on this host, which has no disk or sockets for its store. Run `reach serve` elsewhere, and call it with createClient from reach-gen/client.",
  );
}

export { refuse as createReach, refuse as defineTool };
