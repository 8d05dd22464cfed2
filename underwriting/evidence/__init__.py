"""The evidence that a case is assessed on, and the providers that it comes from."""
