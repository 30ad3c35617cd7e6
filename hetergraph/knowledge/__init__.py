"""What a speaker knows: reading it into triples, and finding those that bear on a message. None of it needs torch."""
