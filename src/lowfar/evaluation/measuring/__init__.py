"""Any metric of one system, on any cell of the table."""
