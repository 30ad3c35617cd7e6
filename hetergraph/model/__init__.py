"""The encoder, its heads and the decoder."""
