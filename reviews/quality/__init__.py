"""The pages of quality control: the evidence alone, and then the comparison."""
