"""The JSON API for the lender's own systems. It calls the same services as the pages."""
