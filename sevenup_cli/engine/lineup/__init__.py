"""The engine at lineup: its evaluator, and the policy of `expert`."""
