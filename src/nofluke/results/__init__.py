"""The frozen result types, the summary inputs and the error."""
