"""The sample archive, which `demo` and `up` serve."""
