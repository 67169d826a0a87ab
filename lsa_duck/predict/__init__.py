"""Scoring patients with a stored model."""
