"""Feature selection: the protocol, scorers and subset searches."""
