"""The pages on which a notice is completed, issued and marked sent."""
