"""Outcomes that are split into arms around a centre, and bounds on what does not split."""
