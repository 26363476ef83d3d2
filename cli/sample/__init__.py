"""The sample archives, which `demo` and `up` serve."""
