"""A case's life: its assessment, what people do to it, who owns it, and finding it."""
