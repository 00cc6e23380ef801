"""Simulation of the emitted Verilog against the fixed engine."""

from latticeseg_sim.jobs.engine import regularize_rtl, segment_rtl

__all__ = ["regularize_rtl", "segment_rtl"]
