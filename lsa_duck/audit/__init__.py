"""Evidence, able to fail, that no fold leaked."""
