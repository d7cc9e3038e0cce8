"""JSON checked against types: a usable's schema, a model's arguments, and what other programs write."""
