"""Shapes: what each kind of record that writers produce means. `parser.py` chooses among them."""
