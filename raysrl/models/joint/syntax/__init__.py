"""The stages that parse each sentence, and parsing as a side task."""
