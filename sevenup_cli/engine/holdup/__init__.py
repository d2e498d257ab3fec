"""The engine at holdup: its evaluator, the policy of `expert`, playouts, determinization and the exact solver."""
