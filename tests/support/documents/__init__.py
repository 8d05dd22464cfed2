"""Synthetic pay stubs and W-2s with known figures, in many layouts and wordings."""
