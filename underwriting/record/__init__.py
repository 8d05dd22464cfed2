"""The locked case file, its audit chain, and the outbox that carries work to Temporal."""
