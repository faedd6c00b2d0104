"""What users look at: the command line, documents, plots, tables, code, and other libraries."""
