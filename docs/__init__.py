"""The manual, and the code that keeps its tables true."""
