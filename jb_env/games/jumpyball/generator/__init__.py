"""The kernels that generate levels."""
