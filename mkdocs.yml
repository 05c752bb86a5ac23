site_name: symlax
site_description: From equations of motion to a proved Lax pair
theme:
  name: readthedocs
nav:
  - Start here: index.md
  - Stating a system: [systems.md, formats.md, lattices.md, many-bodies.md, sigma.md]
  - Is it integrable?: [discover.md, ansatz.md, verdicts.md, obstructions.md, scan.md, census.md]
  - With a pair: [pairs.md, integrals.md, latex.md]
  - Orbits and data: [chaos.md, learning.md, samples.md]
  - Reference: [api.md, cli.md, limits.md, cluster.md, codegen.md, architecture.md]
  - Benchmarks:
      - benchmarks/search.md
      - benchmarks/verbs.md
      - benchmarks/limits.md
      - benchmarks/proof.md
      - benchmarks/pairs.md
      - benchmarks/integrals.md
      - benchmarks/kovacic.md
      - benchmarks/lattices.md
      - benchmarks/many-bodies.md
      - benchmarks/reading.md
      - benchmarks/chaos.md
      - benchmarks/learning.md
      - benchmarks/samples.md
validation:
  anchors: warn
