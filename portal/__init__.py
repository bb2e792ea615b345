"""Pages and workflows that cross apps."""
