"""How the writer presents each event, worked out from the outermost clause inwards."""
