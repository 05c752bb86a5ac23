"""Working with a given pair: its partner, flows, equations, gauges, operator form and repair."""
