"""How a seat gets its move from outside the referee: another program, or a person."""
