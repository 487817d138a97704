"""The models. Start with `equations`, then see `kernels` put them together."""
