"""What knows nothing about loans: text, addresses, HTTP replies, database errors, paging."""
