"""The torch layers and losses that the models share."""
