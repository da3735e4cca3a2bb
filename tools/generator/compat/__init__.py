"""Generates the mechanical part of the drop-in libraries; src/compat/foreign.h describes them."""
